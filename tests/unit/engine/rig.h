// SPDX-License-Identifier: MIT
//
// One queue of the real engine, with a fake driver and, unless a test brings the real one, a fake
// shader core.
#pragma once

#include <future>
#include <optional>
#include <string>

#include "common/mutex.h"
#include "common/unique_fd.h"
#include "engine/packets/aql_format.h"
#include "engine/serve.h"

namespace kfdkit::engine {

using Progress = isa::Workgroup::Progress;
// What the fake core does in place of running a workgroup's code for one time slice.
using Slice = std::function<Progress(const isa::Dispatch&, const isa::Placement&)>;

constexpr uint32_t pm4(uint32_t opcode, uint32_t body_dwords) {
  return 3U << 30 | (body_dwords - 1) << 16 | opcode << 8;
}

bool eventually(const std::function<bool()>& condition);

// Sets what the driver says of the GPU with this profile.
void describe_gpu(vgpu_queue_info& info, std::string_view profile);

class Rig final : public QueueHandle {
 public:
  // The client's memory. It lies across the border of two windows, and nothing else is mapped.
  static constexpr uint64_t kSize = 4 << 20;
  static constexpr uint64_t kBorder = AddressSpace::kWindowSize;
  static constexpr uint64_t kBase = kBorder - kSize / 2;
  static constexpr uint64_t kRing = kBase;
  static constexpr uint32_t kRingBytes = 1024;
  static constexpr uint64_t kTail = kBase + 0x1000 + aql::kReadIndexOffset;
  static constexpr uint64_t kWritePointer = kTail - sizeof(uint64_t);
  static constexpr uint64_t kInactiveSignal = kBase + 0x2000;
  static constexpr uint64_t kDescriptor = kBase + 0x3000;
  static constexpr uint64_t kFree = kBase + 0x4000;
  static constexpr uint64_t kSaveArea = kBorder;  // It reaches to the end of the memory.

  enum class Logging { kErrors, kPackets };

  struct Reports {
    std::vector<uint32_t> interrupts;
    std::vector<uint64_t> read_pointers;  // At each interrupt.
    std::vector<MemoryFault> faults;
    std::vector<uint32_t> exceptions;
    std::string log;
    bool asleep = false;
    uint32_t timeout_ms = 0;  // Of that sleep.
    Activity activity;
  };

  explicit Rig(vgpu_queue_format format, Slice slice = {}, size_t threads = 1,
               Logging logging = Logging::kErrors);
  Rig(vgpu_queue_format format, const ShaderConfig& config, Logging logging = Logging::kErrors);
  ~Rig() override;

  template <class T = uint32_t>
  T& at(uint64_t address) const {
    return *reinterpret_cast<T*>(view_.data() + (address - kBase));
  }
  template <class T = uint32_t>
  std::atomic_ref<T> shared(uint64_t address) const {
    return std::atomic_ref(at<T>(address));
  }
  aql::QueueTail& tail() const { return at<aql::QueueTail>(kTail); }
  std::atomic_ref<int64_t> signal_value(uint64_t signal) const {
    return shared<int64_t>(signal + offsetof(aql::Signal, value));
  }

  // A dispatch in one dimension, of the kernel at kDescriptor.
  static aql::DispatchPacket dispatch(uint32_t workgroups, uint16_t workgroup_size = 64);
  void launch(const aql::DispatchPacket& packet);
  void submit(const std::vector<uint32_t>& dwords);    // For PM4 and SDMA.
  void write_dword(uint32_t address, uint32_t value);  // With a PM4 packet.
  void place(uint64_t address, const std::vector<uint32_t>& dwords) const;
  // Without `write_pointer`, stores the one that goes with the doorbell of a PM4 or SDMA queue.
  void ring(uint64_t doorbell, std::optional<uint64_t> write_pointer = {});
  void change(vgpu_queue_state state, const std::function<void(vgpu_queue_info&)>& edit = {});
  void become(std::string_view profile);  // It starts as an mi210 with four compute units.
  // Does what UPDATE_QUEUE does with a percentage of zero, once the engine has read the status
  // this many more times. That is once for each time slice, packet and part of a copy.
  void unload_at_status_read(int64_t reads) { reads_until_unload_ = reads; }
  void resume();
  void edit_saved(const std::function<void(vgpu_queue_saved&)>& edit);

  // These wait, and are false after a timeout.
  bool drains() const;
  bool falls_asleep();
  bool polls();  // The engine passes preemption points over and over, as it does in a wait.
  // Ends each timed sleep of the engine, at most `sleeps` times. There are no timeouts otherwise.
  bool pass_time(unsigned sleeps);
  bool unload();
  bool is_unloaded();
  // Returns the line that the engine logs when the queue stops.
  std::string error();
  Reports reports();
  unsigned doorbell_reads() const { return doorbell_reads_; }

  uint64_t doorbell() const override {
    ++doorbell_reads_;
    return doorbell_;
  }
  vgpu_queue_status status() const override;
  vgpu_queue_info info() override;
  Mapping map_window(uint64_t base, size_t size) override;
  CodeRanges::Range executable_range(uint64_t) override { return {0, VGPU_ADDRESS_LIMIT}; }
  bool wait(uint64_t doorbell, uint32_t generation, uint32_t timeout_ms) override;
  void interrupt(uint32_t event_id) override;
  void report_fault(const MemoryFault& fault) override;
  void report_exception(uint32_t code) override;
  bool report_activity(const vgpu_queue_report& report) override;
  vgpu_queue_allocation nearest_allocation(uint64_t address) override {
    return {address, kBase, kSize, VGPU_ALLOCATION_MAPPED | VGPU_ALLOCATION_WRITABLE, 0};
  }
  bool load(vgpu_queue_saved& saved) override;
  void unload(const vgpu_queue_saved& saved) override;
  void finish_buffer() override {}

 private:
  void request_unload();

  const vgpu_queue_format format_;
  const UniqueFd file_;
  const Mapping view_;
  uint64_t submitted_ = 0;  // AQL packets, or dwords.
  mutable std::atomic<unsigned> doorbell_reads_ = 0;

  mutable std::atomic<uint64_t> status_reads_ = 0;
  mutable std::atomic<int64_t> reads_until_unload_ = 0;

  Mutex mutex_;  // Also held to change doorbell_ and status_.
  ConditionVariable changed_;
  std::atomic<uint64_t> doorbell_ = VGPU_DOORBELL_UNRUNG;
  std::atomic<vgpu_queue_status> status_ = {};
  vgpu_queue_info info_ GUARDED_BY(mutex_) = {};
  Reports reports_ GUARDED_BY(mutex_);
  vgpu_queue_saved saved_ GUARDED_BY(mutex_) = {};
  bool timed_out_ GUARDED_BY(mutex_) = false;
  bool loaded_ GUARDED_BY(mutex_) = false;

  std::future<void> engine_;
};

}  // namespace kfdkit::engine
