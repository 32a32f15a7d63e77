// SPDX-License-Identifier: MIT
#include "tests/kfdtest/support/queue.h"

#include <utility>

namespace kfdkit::test {
namespace {

enum SdmaOpcode : uint32_t {
  kSdmaNop = 0,
  kSdmaCopy = 1,
  kSdmaWrite = 2,
  kSdmaFence = 5,
  kSdmaTrap = 6,
  kSdmaPoll = 8,
  kSdmaAtomic = 10,
  kSdmaFill = 11,
  kSdmaTimestamp = 13,
};

constexpr size_t kSdmaMostBytes = 2 * kMiB;  // Within every target's limit for one packet.
constexpr uint32_t kPm4Filler = 0xffff1002;
constexpr uint32_t kEqual = 3;

}  // namespace

void Queue::create(const Gpu& gpu, HSA_QUEUE_TYPE type, HsaEvent* error_event) {
  wide_doorbell_ = gpu.has_wide_doorbells();
  ring_bytes_ = ring_.size() * (type == HSA_QUEUE_COMPUTE_AQL && !wide_doorbell_ ? 2 : 1);
  KFD_CHECK(hsaKmtCreateQueue(gpu.node, type, 100, HSA_QUEUE_PRIORITY_NORMAL, ring_.data(),
                              ring_bytes_, error_event, &resource_));
  created_ = true;
}

void Queue::destroy() {
  if (std::exchange(created_, false))
    hsaKmtDestroyQueue(id());
}

void Queue::update(uint32_t percentage, HSA_QUEUE_PRIORITY priority) {
  KFD_CHECK(hsaKmtUpdateQueue(id(), percentage, priority, ring_.data(), ring_bytes_, nullptr));
}

void Queue::ring_doorbell(uint64_t write_pointer, uint64_t doorbell) const {
  std::atomic_ref(*resource_.Queue_write_ptr_aql).store(write_pointer);
  if (wide_doorbell_)
    std::atomic_ref(*resource_.Queue_DoorBell_aql).store(doorbell, std::memory_order_release);
  else
    std::atomic_ref(*resource_.Queue_DoorBell).store(write_pointer, std::memory_order_release);
}

DwordQueue::DwordQueue(const Gpu& gpu, HSA_QUEUE_TYPE type, size_t ring_bytes)
    : Queue(Buffer::host(ring_bytes)), pm4_(type == HSA_QUEUE_COMPUTE) {
  create(gpu, type);
}

void DwordQueue::append(uint32_t dword) { ring_[written_++ % ring_.as().size()] = dword; }

void DwordQueue::submit(const std::vector<uint32_t>& packet) {
  // PM4 pointers count dwords, and SDMA pointers bytes.
  const uint32_t scale = pm4_ ? 1 : sizeof(uint32_t);
  const size_t capacity = ring_.as().size();
  const size_t until_end = capacity - written_ % capacity;
  const size_t padding = packet.size() > until_end ? until_end : 0;
  if (!eventually([&] {
        const size_t used = (written_ - load(*resource_.Queue_read_ptr) / scale) % capacity;
        return used + padding + packet.size() < capacity;
      }))
    throw std::runtime_error("the ring stays full");

  for (size_t done = 0; done < padding; ++done)
    append(pm4_ ? kPm4Filler : kSdmaNop);
  for (const uint32_t dword : packet)
    append(dword);
  ring_doorbell(written_ * scale, written_ * scale);
}

bool DwordQueue::wait_for_fence(milliseconds limit) const {
  while (load(fence_[0]) != sequence_) {
    if (!event_.wait(limit))
      return false;
  }
  return true;
}

void SdmaQueue::copy(Address target, Address source, size_t bytes) {
  for (size_t done = 0; done < bytes; done += kSdmaMostBytes) {
    const uint32_t last = std::min(bytes - done, kSdmaMostBytes) - 1;
    const Address from = source.value + done;
    const Address to = target.value + done;
    submit({kSdmaCopy, last, 0, from.low(), from.high(), to.low(), to.high()});
  }
}

void SdmaQueue::fill(Address target, uint32_t value, size_t bytes) {
  constexpr uint32_t kDwords = 2U << 30;

  for (size_t done = 0; done < bytes; done += kSdmaMostBytes) {
    const uint32_t last = std::min(bytes - done, kSdmaMostBytes) - 1;
    const Address to = target.value + done;
    submit({kSdmaFill | kDwords, to.low(), to.high(), value, last});
  }
}

void SdmaQueue::write(Address target, const std::vector<uint32_t>& data) {
  std::vector<uint32_t> packet = {kSdmaWrite, target.low(), target.high(),
                                  static_cast<uint32_t>(data.size() - 1)};
  std::copy(data.begin(), data.end(), std::back_inserter(packet));
  submit(packet);
}

void SdmaQueue::fence(Address target, uint32_t value) {
  submit({kSdmaFence, target.low(), target.high(), value});
}

void SdmaQueue::poll(Address address, uint32_t value) {
  constexpr uint32_t kInMemory = 1U << 31;
  constexpr uint32_t kForever = 0xfff << 16 | 4;

  submit(
      {kSdmaPoll | kEqual << 28 | kInMemory, address.low(), address.high(), value, ~0U, kForever});
}

void SdmaQueue::add(Address target, uint64_t value) {
  constexpr uint32_t kAdd64 = 47U << 25;

  const Address operand = value;
  submit(
      {kSdmaAtomic | kAdd64, target.low(), target.high(), operand.low(), operand.high(), 0, 0, 0});
}

void SdmaQueue::timestamp(Address target) {
  constexpr uint32_t kGlobalClock = 2 << 8;

  submit({kSdmaTimestamp | kGlobalClock, target.low(), target.high()});
}

void SdmaQueue::signal(const Event& event) {
  fence(uint64_t{event->EventData.HWData2}, event->EventId);
  submit({kSdmaTrap, event->EventId});
}

bool SdmaQueue::finish(milliseconds limit) {
  fence(fence_.data(), ++sequence_);
  signal(event_);
  return wait_for_fence(limit);
}

std::vector<uint32_t> Pm4Queue::packet(Opcode opcode, std::vector<uint32_t> body) {
  constexpr uint32_t kComputeType3 = 3U << 30 | 1 << 1;

  const uint32_t count = body.size() - 1;
  body.insert(body.begin(), kComputeType3 | count << 16 | opcode << 8);
  return body;
}

std::vector<uint32_t> Pm4Queue::write_packet(Address target, uint32_t value) {
  constexpr uint32_t kConfirmedToMemory = 1 << 20 | 5 << 8;

  return packet(kWriteData, {kConfirmedToMemory, target.low(), target.high(), value});
}

std::vector<uint32_t> Pm4Queue::indirect_packet(Address buffer, uint32_t dwords) {
  constexpr uint32_t kValid = 1 << 23;

  return packet(kIndirectBuffer, {buffer.low(), buffer.high(), dwords | kValid});
}

void Pm4Queue::poll(Address address, uint32_t value) {
  constexpr uint32_t kInMemory = 1 << 4;
  constexpr uint32_t kInterval = 4;

  submit(packet(kWaitRegMem,
                {kEqual | kInMemory, address.low(), address.high(), value, ~0U, kInterval}));
}

void Pm4Queue::release(Release what, Address target, uint64_t value, bool interrupt) {
  // The event that flushes and invalidates at the end of the pipe, with L2 written back.
  constexpr uint32_t kFlush = 0x14 | 5 << 8 | 1 << 15 | 1 << 17;
  constexpr uint32_t kInterruptAfterWrite = 2;
  constexpr uint32_t kWriteAlone = 3;

  const Address data = value;
  const uint32_t selectors = what << 29 | (interrupt ? kInterruptAfterWrite : kWriteAlone) << 24;
  submit(packet(kReleaseMem, {kFlush, selectors, target.low(), target.high(), data.low(),
                              data.high(), data.low()}));
}

void Pm4Queue::signal(const Event& event) {
  release(kDword, uint64_t{event->EventData.HWData2}, event->EventId, true);
}

bool Pm4Queue::finish(milliseconds limit) {
  release(kDword, fence_.data(), ++sequence_);
  signal(event_);
  return wait_for_fence(limit);
}

}  // namespace kfdkit::test
