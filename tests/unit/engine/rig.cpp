// SPDX-License-Identifier: MIT
#include "tests/unit/engine/rig.h"

#include <kfdkit/gpu_profiles.h>

namespace kfdkit::engine {
namespace {

class FakeWorkgroup final : public isa::Workgroup {
 public:
  explicit FakeWorkgroup(const Slice& slice) : slice_(slice) {}

  void start(const isa::Dispatch& dispatch, const isa::Placement& placement) override {
    dispatch_ = &dispatch;
    placement_ = placement;
  }
  Progress run() override { return slice_ ? slice_(*dispatch_, placement_) : Progress::kFinished; }
  isa::WorkgroupState save() override { return {placement_, {}, {}}; }
  void load(const isa::Dispatch& dispatch, const isa::WorkgroupState& state) override {
    start(dispatch, state.placement);
  }

 private:
  const Slice& slice_;
  const isa::Dispatch* dispatch_ = nullptr;
  isa::Placement placement_;
};

class FakeCore final : public isa::Core {
 public:
  explicit FakeCore(const Slice& slice) : slice_(slice) {}

  void begin_dispatch() override {}
  isa::GwsState save_gws() override { return {}; }
  void load_gws(const isa::GwsState&) override {}
  std::unique_ptr<isa::Workgroup> make_workgroup() override {
    return std::make_unique<FakeWorkgroup>(slice_);
  }

 private:
  const Slice& slice_;
};

UniqueFd make_file(size_t size) {
  UniqueFd file(checked(memfd_create("gpu-memory", MFD_CLOEXEC), "memfd_create"));
  checked(ftruncate(file.get(), static_cast<off_t>(size)), "ftruncate");
  return file;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

void describe_gpu(vgpu_queue_info& info, std::string_view profile) {
  const auto* gpu = std::ranges::find(kfdkit_gpu_profiles, profile, &kfdkit_gpu_profile::name);
  if (gpu == std::end(kfdkit_gpu_profiles))
    throw std::invalid_argument("there is no such profile");
  info.gfx_target_version = gpu->gfx_target_version;
  info.shader_engines = gpu->shader_engines;
}

Rig::Rig(vgpu_queue_format format, Slice slice, size_t threads, Logging logging)
    : Rig(format,
          ShaderConfig{
              [slice = std::move(slice)](auto&&...) { return std::make_unique<FakeCore>(slice); },
              threads},
          logging) {}

Rig::Rig(vgpu_queue_format format, const ShaderConfig& config, Logging logging)
    : format_(format),
      file_(make_file(kSize)),
      view_(kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get()) {
  info_.ring_address = kRing;
  info_.ring_bytes = kRingBytes;
  info_.read_pointer_address = kTail;
  info_.write_pointer_address = kWritePointer;
  if (format != VGPU_QUEUE_SDMA) {
    info_.save_area_address = kSaveArea;
    info_.save_area_bytes = kSize / 2;
    info_.control_stack_bytes = 4096;
  }
  info_.format = format;
  info_.priority = 7;
  info_.enabled_cus = 4;
  describe_gpu(info_, "mi210");
  tail().inactive_signal = kInactiveSignal;
  for (uint32_t slot = 0; slot < kRingBytes; slot += sizeof(aql::Packet))
    at(kRing + slot) = aql::kInvalid;

  engine_ = std::async(std::launch::async, [this, config, logging] {
    serve(
        *this, config,
        [this](std::string_view line) {
          const MutexLock lock(mutex_);
          reports_.log.append(line).append("\n");
        },
        logging == Logging::kPackets);
  });
}

Rig::~Rig() {
  change(VGPU_QUEUE_GONE);
  engine_.wait();
}

aql::DispatchPacket Rig::dispatch(uint32_t workgroups, uint16_t workgroup_size) {
  aql::DispatchPacket packet = {};
  packet.header = aql::kKernelDispatch;
  packet.setup = 1;
  packet.workgroup_size = {workgroup_size, 1, 1};
  packet.grid_size = {workgroups * workgroup_size, 1, 1};
  packet.kernel_object = kDescriptor;
  return packet;
}

void Rig::launch(const aql::DispatchPacket& packet) {
  const uint64_t slot = kRing + submitted_ * sizeof packet % kRingBytes;
  aql::DispatchPacket body = packet;
  body.header = aql::kInvalid;
  at<aql::DispatchPacket>(slot) = body;
  shared<uint16_t>(slot) = packet.header;
  ++submitted_;
  ring(submitted_ - 1, submitted_);
}

void Rig::submit(const std::vector<uint32_t>& dwords) {
  for (const uint32_t dword : dwords)
    at(kRing + submitted_++ * sizeof dword % kRingBytes) = dword;
  ring(format_ == VGPU_QUEUE_PM4 ? submitted_ : submitted_ * sizeof(uint32_t));
}

void Rig::write_dword(uint32_t address, uint32_t value) {
  submit({pm4(0x37, 4), 5 << 8, address, 0, value});
}

void Rig::place(uint64_t address, const std::vector<uint32_t>& dwords) const {
  std::ranges::copy(dwords, &at(address));
}

void Rig::ring(uint64_t doorbell, std::optional<uint64_t> write_pointer) {
  if (write_pointer || format_ != VGPU_QUEUE_AQL)
    shared<uint64_t>(kWritePointer) = write_pointer.value_or(doorbell);
  const MutexLock lock(mutex_);
  doorbell_ = doorbell;
  reports_.asleep = false;
  changed_.notify_all();
}

void Rig::change(vgpu_queue_state state, const std::function<void(vgpu_queue_info&)>& edit) {
  const MutexLock lock(mutex_);
  if (edit)
    edit(info_);
  status_ = {state, ++info_.generation};
  reports_.asleep = false;
  changed_.notify_all();
}

void Rig::become(std::string_view profile) {
  change(VGPU_QUEUE_ACTIVE, [&](vgpu_queue_info& info) { describe_gpu(info, profile); });
}

void Rig::request_unload() {
  change(VGPU_QUEUE_SUSPENDED, [](vgpu_queue_info& info) { info.flags |= VGPU_QUEUE_INFO_UNLOAD; });
}

void Rig::resume() {
  change(VGPU_QUEUE_ACTIVE, [](vgpu_queue_info& info) { info.flags &= ~VGPU_QUEUE_INFO_UNLOAD; });
}

void Rig::edit_saved(const std::function<void(vgpu_queue_saved&)>& edit) {
  const MutexLock lock(mutex_);
  edit(saved_);
}

bool Rig::pass_time(unsigned sleeps) {
  for (; falls_asleep(); --sleeps) {
    const MutexLock lock(mutex_);
    if (sleeps == 0 || reports_.timeout_ms == 0)
      return true;
    timed_out_ = true;
    reports_.asleep = false;
    changed_.notify_all();
  }
  return false;
}

bool Rig::unload() {
  request_unload();
  return is_unloaded();
}

bool Rig::is_unloaded() {
  bool unloaded = false;
  eventually([&] {
    const MutexLock lock(mutex_);
    unloaded = !loaded_ && status_.load().state == VGPU_QUEUE_SUSPENDED;
    return unloaded || engine_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  return unloaded;
}

bool Rig::polls() {
  return eventually([this, before = status_reads_.load()] {
    return status_reads_ > before + 20 && !reports().asleep;
  });
}

bool Rig::drains() const {
  uint64_t end = submitted_;
  if (format_ == VGPU_QUEUE_PM4)
    end %= kRingBytes / sizeof(uint32_t);
  else if (format_ == VGPU_QUEUE_SDMA)
    end *= sizeof(uint32_t);
  return eventually([&] { return shared<uint64_t>(kTail) == end; });
}

bool Rig::falls_asleep() {
  return eventually([this] { return reports().asleep; });
}

std::string Rig::error() {
  eventually([this] {
    const Reports now = reports();
    return !now.log.empty() &&
           (now.asleep || engine_.wait_for(std::chrono::seconds(0)) == std::future_status::ready);
  });
  return reports().log;
}

Rig::Reports Rig::reports() {
  const MutexLock lock(mutex_);
  return reports_;
}

vgpu_queue_status Rig::status() const {
  ++status_reads_;
  if (reads_until_unload_ > 0 && reads_until_unload_.fetch_sub(1) == 1)
    const_cast<Rig*>(this)->request_unload();
  return status_;
}

bool Rig::load(vgpu_queue_saved& saved) {
  const MutexLock lock(mutex_);
  loaded_ = status_.load().state == VGPU_QUEUE_ACTIVE;
  if (loaded_)
    saved = saved_;
  return loaded_;
}

void Rig::unload(const vgpu_queue_saved& saved) {
  const MutexLock lock(mutex_);
  saved_ = saved;
  loaded_ = false;
}

vgpu_queue_info Rig::info() {
  const MutexLock lock(mutex_);
  return info_;
}

Mapping Rig::map_window(uint64_t base, size_t size) {
  Mapping window = Mapping::anonymous(size, PROT_NONE);
  const uint64_t first = std::max(base, kBase);
  const uint64_t end = std::min(base + size, kBase + kSize);
  if (first < end &&
      mmap(window.data() + (first - base), end - first, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, file_.get(), static_cast<off_t>(first - kBase)) == MAP_FAILED)
    throw_errno("mmap");
  return window;
}

bool Rig::wait(uint64_t doorbell, uint32_t generation, uint32_t timeout_ms) {
  const MutexLock lock(mutex_);
  while (doorbell_ == doorbell && info_.generation == generation && !timed_out_) {
    reports_.asleep = true;
    reports_.timeout_ms = timeout_ms;
    changed_.wait(mutex_);
  }
  return std::exchange(timed_out_, false);
}

bool Rig::report_activity(const vgpu_queue_report& report) {
  const MutexLock lock(mutex_);
  reports_.activity = {static_cast<vgpu_activity>(report.activity), report.address, report.value,
                       report.text};
  return true;
}

void Rig::interrupt(uint32_t event_id) {
  const MutexLock lock(mutex_);
  reports_.interrupts.push_back(event_id);
  reports_.read_pointers.push_back(tail().read_index);
}

void Rig::report_fault(const MemoryFault& fault) {
  const MutexLock lock(mutex_);
  reports_.faults.push_back(fault);
}

void Rig::report_exception(uint32_t code) {
  const MutexLock lock(mutex_);
  reports_.exceptions.push_back(code);
}

}  // namespace kfdkit::engine
