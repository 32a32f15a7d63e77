// SPDX-License-Identifier: MIT
// Usage: stuck_client CASE
//
// Makes one of a runtime writer's mistakes, or brings a queue into one of its waits. Then it prints
// "ready", and keeps the queue until a line or the end of its input comes.
#include <hsakmt/hsakmt_status.h>

#include <iostream>
#include <map>

#include "common/mapping.h"
#include "common/system_error.h"
#include "tests/kfdtest/support/aql_queue.h"

namespace kfdkit::test {
namespace {

const Gpu& gpu() { return open_gpus().at(0); }

void hold() {
  std::cout << "ready\n" << std::flush;
  std::cin.ignore();
}

HsaMemFlags host_flags(bool read_only = false) {
  HsaMemFlags flags = {};
  flags.ui32.HostAccess = flags.ui32.NonPaged = 1;
  flags.ui32.ReadOnly = read_only;
  return flags;
}

Buffer unmapped_buffer() { return {0, kPage, host_flags()}; }

// An SDMA copy with a fence and a trap, 13 dwords in all. The test does the submitting.
class Copy final : public Queue {
 public:
  static constexpr uint64_t kDwords = 13, kBytes = kDwords * sizeof(uint32_t);

  explicit Copy(Buffer target = Buffer::host(kPage), uint64_t offset = 0)
      : Queue(Buffer::host(kPage)), target_(std::move(target)) {
    create(gpu(), HSA_QUEUE_SDMA);
    const Address from = source_.data(), to = target_.address(offset);
    const Address mailbox = uint64_t{done_->EventData.HWData2};
    std::ranges::copy(
        std::array<uint32_t, kDwords>{1, kPage - 1, 0, from.low(), from.high(), to.low(), to.high(),
                                      5, mailbox.low(), mailbox.high(), done_->EventId, 6,
                                      done_->EventId},
        ring_.as().begin());
    std::cout << "target " << target_.data() << '\n';
  }
  ~Copy() { destroy(); }

  void store_write_pointer(uint64_t value) { store(*resource_.Queue_write_ptr_aql, value); }
  void store_doorbell(uint64_t value) { store(*resource_.Queue_DoorBell_aql, value); }
  void store_half_doorbell(uint32_t value) { store(*resource_.Queue_DoorBell, value); }
  void submit(uint64_t write_pointer = kBytes, uint64_t doorbell = kBytes) {
    ring_doorbell(write_pointer, doorbell);
  }
  void await() const { std::cout << (done_.wait() ? "copied\n" : "timed out\n"); }

 private:
  const Buffer source_ = Buffer::host(kPage);
  const Buffer target_;
  const Event done_;
};

template <class Submit>
void copy_with(Submit submit, Copy&& copy = Copy()) {
  submit(copy);
  hold();
}

void submit_correctly(Copy& copy) { copy.submit(); }

class Pm4InBytes final : public Queue {
 public:
  Pm4InBytes() : Queue(Buffer::host(kPage)) {
    create(gpu(), HSA_QUEUE_COMPUTE);
    std::ranges::copy(Pm4Queue::packet(Pm4Queue::kNop, {0}), ring_.as().begin());
    ring_doorbell(2, 8);
  }
};

void create_on(const Buffer& ring, size_t bytes) {
  HsaQueueResource queue = {};
  std::cout << hsakmt_status_text(hsaKmtCreateQueue(gpu().node, HSA_QUEUE_SDMA, 100,
                                                    HSA_QUEUE_PRIORITY_NORMAL, ring.data(), bytes,
                                                    nullptr, &queue))
            << '\n';
}

void allocate_odd_size() {
  void* memory = nullptr;
  std::cout << hsakmt_status_text(hsaKmtAllocMemory(0, 1000, host_flags(), &memory)) << '\n';
}

void poll_memory() {
  const Buffer flag = Buffer::host(kPage);
  flag[0] = 5;
  Pm4Queue queue(gpu());
  queue.poll(flag.data(), 6);
  std::cout << "address " << flag.address() << '\n';
  hold();
}

// A user pointer that its process may not write keeps the queues evicted.
void evict() {
  const Mapping page = Mapping::anonymous(kPage);
  const Registration registration(page.data(), kPage);
  const SdmaQueue queue(gpu());
  checked(mprotect(page.data(), kPage, PROT_READ), "mprotect");
  hold();
}

void wait_at_barrier() {
  const Signal signal(3);
  AqlQueue queue(gpu());
  hsa_barrier_and_packet_t barrier = {};
  barrier.header = AqlQueue::header(HSA_PACKET_TYPE_BARRIER_AND);
  barrier.dep_signal[2] = signal.handle();
  queue.submit(barrier);
  std::cout << "address " << signal.handle().handle << '\n';
  hold();
}

template <class Submit>
void aql_with(Submit submit) {
  const Buffer words = Buffer::host(kPage);
  AqlQueue queue(gpu());
  submit(queue, words);
  hold();
}

void spin(AqlQueue& queue, const Buffer& words) {
  queue.dispatch("spin", 1, {words.address(), words.address(64)});
}

void fault_beside_another_queue() {
  const SdmaQueue bystander(gpu());
  copy_with(submit_correctly, Copy(unmapped_buffer()));
}

std::map<std::string, void (*)()> cases() {
  return {
      {"correct",
       [] {
         copy_with([](Copy& copy) {
           copy.submit();
           copy.await();
         });
       }},
      {"doorbell-in-dwords",
       [] { copy_with([](Copy& copy) { copy.submit(Copy::kBytes, Copy::kDwords); }); }},
      {"doorbell-inside-packet", [] { copy_with([](Copy& copy) { copy.submit(16, 16); }); }},
      {"doorbell-behind", [] { copy_with([](Copy& copy) { copy.submit(Copy::kBytes, 28); }); }},
      {"doorbell-of-32-bits",
       [] {
         copy_with([](Copy& copy) {
           copy.store_write_pointer(Copy::kBytes);
           copy.store_half_doorbell(Copy::kBytes);
         });
       }},
      {"no-doorbell",
       [] { copy_with([](Copy& copy) { copy.store_write_pointer(Copy::kBytes); }); }},
      {"no-write-pointer",
       [] {
         copy_with([](Copy& copy) {
           copy.store_doorbell(Copy::kBytes);
           copy.await();
         });
       }},
      {"bad-opcode",
       [] {
         copy_with([](Copy& copy) {
           copy.ring()[7] = 0xfe;
           copy.submit();
         });
       }},
      {"unmapped-target", fault_beside_another_queue},
      {"read-only-target",
       [] {
         Buffer target(0, kPage, host_flags(true));
         target.map();
         copy_with(submit_correctly, Copy(std::move(target)));
       }},
      {"overrun", [] { copy_with(submit_correctly, Copy(Buffer::host(kPage), 64)); }},
      {"pm4-in-bytes",
       [] {
         const Pm4InBytes queue;
         hold();
       }},
      {"unmapped-ring", [] { create_on(unmapped_buffer(), kPage); }},
      {"odd-ring", [] { create_on(Buffer::host(2 * kPage), 5000); }},
      {"odd-allocation", allocate_odd_size},
      {"evicted", evict},
      {"poll", poll_memory},
      {"barrier", wait_at_barrier},
      {"kernel", [] { aql_with(spin); }},
      {"suspended",
       [] {
         aql_with([](AqlQueue& queue, const Buffer& words) {
           queue.suspend();
           spin(queue, words);
         });
       }},
      {"invalid-header",
       [] {
         aql_with([](AqlQueue& queue, const Buffer&) {
           queue.submit(AqlQueue::Packet{HSA_PACKET_TYPE_INVALID});
         });
       }},
      {"scratch",
       [] {
         aql_with([](AqlQueue& queue, const Buffer& words) {
           queue.dispatch("small_scratch", 1, {words.address(), uint64_t{0}});
         });
       }},
  };
}

}  // namespace
}  // namespace kfdkit::test

int main(int argc, char** argv) try {
  const auto run = kfdkit::test::cases().at(argc == 2 ? argv[1] : "");
  kfdkit::test::gpu();
  run();
} catch (const std::exception& error) {
  std::cout << "stuck_client: " << error.what() << '\n';
  return 1;
}
