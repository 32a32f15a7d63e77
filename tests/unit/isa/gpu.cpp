// SPDX-License-Identifier: MIT
#include "tests/unit/isa/gpu.h"

#include <algorithm>
#include <future>

#include "tools/isa-survey/code_object.h"

namespace kfdkit::isa::test {
namespace {

constexpr uint32_t kComputeUnits = 64;
constexpr uint32_t kScratchWaves = 32;

struct KernelDescriptor {
  uint32_t lds_bytes;
  uint32_t scratch_bytes;
  uint32_t argument_bytes;
  uint32_t reserved;
  int64_t entry_offset;
  std::array<uint32_t, 5> reserved_too;
  uint32_t rsrc3, rsrc1, rsrc2;
  uint32_t properties;
};

UniqueFd make_memory_file() {
  UniqueFd file(checked(memfd_create("gpu", MFD_CLOEXEC), "memfd_create"));
  checked(ftruncate(file.get(), Gpu::kSize), "ftruncate");
  return file;
}

engine::Grid line_of(uint32_t items, uint32_t workgroup_size) {
  engine::Grid grid;
  grid.size = {items, 1, 1};
  grid.dispatch.workgroup_size = {workgroup_size, 1, 1};
  grid.dispatch.lds_aperture = Gpu::kLdsAperture;
  grid.dispatch.scratch_aperture = Gpu::kScratchAperture;
  return grid;
}

// From version 5 on, a code object finds these behind its arguments, not in the packet and queue.
// Older ones have fields there that none of our kernels reads.
void append_hidden_arguments(std::vector<std::byte>& arguments, uint32_t items,
                             uint32_t workgroup_size) {
  std::array<uint32_t, 64> hidden = {items / workgroup_size, 1, 1, workgroup_size | 1 << 16,
                                     1 | items % workgroup_size << 16};
  hidden[48] = Gpu::kScratchAperture >> 32;
  hidden[49] = Gpu::kLdsAperture >> 32;
  arguments.resize((arguments.size() + 7) / 8 * 8);
  std::ranges::copy(std::as_bytes(std::span(hidden)), std::back_inserter(arguments));
}

}  // namespace

const Target& target_named(std::string_view name) {
  const auto found = std::ranges::find(targets(), name, &Target::name);
  if (found == targets().end())
    throw std::invalid_argument("no target is called " + std::string(name));
  return *found;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const Target& target : targets())
    names.emplace_back(target.name);
  return names;
}

std::vector<HostPath> supported_paths() {
  std::vector paths = {HostPath::kPortable, HostPath::kAvx2, HostPath::kAvx512};
  std::erase_if(paths, std::not_fn(host_supports));
  return paths;
}

uint32_t raw_dwords(const Target& target) {
  return target.has(KFDKIT_ISA_BUFFER_OOB_SELECT) ? 0x31014000 : 0x00020000;
}

uint32_t dwords_by_lane(const Target& target) {
  constexpr uint32_t kAddsLane = 1 << 23;
  return kAddsLane | (target.has(KFDKIT_ISA_BUFFER_OOB_SELECT) ? 0x21014000 : 0);
}

Gpu::Gpu(std::string_view target, HostPath path)
    : target_(target_named(target)),
      file_(make_memory_file()),
      host_(kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get()),
      memory_([this](uint64_t base, size_t size) { return map_window(base, size); }),
      core_(make_interpreter(target_.facts.version, memory_, chip, path)) {}

Mapping Gpu::map_window(uint64_t base, size_t size) const {
  Mapping window = Mapping::anonymous(size, PROT_NONE);
  const uint64_t first = std::max(base, kBase);
  const uint64_t end = std::min(base + size, kBase + kSize);
  if (first < end && mmap(window.data() + (first - base), end - first, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_FIXED, file_.get(), first - kBase) == MAP_FAILED)
    throw_errno("mmap");
  return window;
}

uint64_t Gpu::reserve(size_t bytes) {
  constexpr uint64_t kAlignment = 256;
  if (bytes > kBase + kSize - next_)
    throw std::length_error("the test GPU is out of memory");
  return std::exchange(next_, (next_ + bytes + kAlignment - 1) / kAlignment * kAlignment);
}

void Gpu::load(const std::filesystem::path& code_object) {
  const Mapping file = map_file(code_object);
  const std::vector<CodeObject> objects = CodeObject::find_all({file.data(), file.size()});
  const CodeObject& object = objects.at(0);
  const uint64_t base = upload(object.image()).address;
  for (const CodeObject::Symbol& symbol : object.symbols())
    symbols_[std::string(symbol.name)] = base + symbol.address;
}

void Gpu::give_scratch(engine::Grid& grid, uint32_t bytes_per_lane) {
  grid.scratch_waves = kScratchWaves;
  grid.dispatch.scratch_bytes_per_wave = (bytes_per_lane * 64 + 1023) / 1024 * 1024;
  grid.dispatch.scratch_base = reserve(kScratchWaves * grid.dispatch.scratch_bytes_per_wave);
}

engine::Grid Gpu::prepare(const std::vector<uint32_t>& code, uint32_t workgroup_size) {
  constexpr uint32_t kDenormalsIeeeAndDx10Clamp = 0xf0 << 12 | 1 << 21 | 1 << 23;
  constexpr uint32_t kAllRegisters = 13 << 6 | 63;
  constexpr uint32_t kAgprsAfterAllVgprs = 63;

  engine::Grid grid = line_of(workgroup_size, workgroup_size);
  grid.dispatch.entry = upload(code).address;
  grid.dispatch.rsrc1 = kDenormalsIeeeAndDx10Clamp | kAllRegisters;
  grid.dispatch.rsrc3 = target_.has(KFDKIT_ISA_UNIFIED_VGPRS) ? kAgprsAfterAllVgprs : 0;
  return grid;
}

engine::Grid Gpu::make_grid(const std::string& kernel, uint32_t items, uint32_t workgroup_size,
                            std::vector<std::byte> arguments) {
  const uint64_t address = symbols_.at(kernel + ".kd");
  const KernelDescriptor descriptor = at<KernelDescriptor>(address, 1).front();
  engine::Grid grid = line_of(items, workgroup_size);
  Dispatch& dispatch = grid.dispatch;
  dispatch.entry = address + descriptor.entry_offset;
  dispatch.rsrc1 = descriptor.rsrc1;
  dispatch.rsrc2 = descriptor.rsrc2;
  dispatch.rsrc3 = descriptor.rsrc3;
  dispatch.lds_bytes = descriptor.lds_bytes;
  dispatch.wave32 = (descriptor.properties >> 10 & 1) != 0;
  give_scratch(grid, descriptor.scratch_bytes);
  append_hidden_arguments(arguments, items, workgroup_size);
  arguments.resize(std::max<size_t>(arguments.size(), descriptor.argument_bytes));

  // Of an AQL packet and its queue, only the sizes and the apertures.
  const std::vector<uint32_t> packet = {0, workgroup_size | 1 << 16, 1, items, 1, 1};
  std::vector<uint32_t> queue(18);
  queue[16] = kLdsAperture >> 32;
  queue[17] = kScratchAperture >> 32;

  const uint64_t scratch = dispatch.scratch_base;
  const uint64_t interleaving = (dispatch.wave32 ? 2 : 3) << 21 | dwords_by_lane(target_);
  const std::vector<uint64_t> offers[] = {
      {scratch | uint64_t{1} << 63, interleaving << 32 | UINT32_MAX},
      {upload(packet).address},
      {upload(queue).address},
      {upload(arguments).address},
      {0},
      {generation_of(target_) == 8 ? uint64_t{descriptor.scratch_bytes} << 32 : scratch}};
  uint32_t* next = dispatch.user_sgprs.data();
  for (size_t bit = 0; bit < std::size(offers); ++bit) {
    if ((descriptor.properties >> bit & 1) != 0) {
      std::memcpy(next, offers[bit].data(), offers[bit].size() * sizeof(uint64_t));
      next += 2 * offers[bit].size();
    }
  }
  return grid;
}

bool Gpu::run(const engine::Grid& grid, unsigned threads, uint64_t slices) {
  engine::WorkgroupDispatcher dispatcher(grid, *kfdkit_find_target(target_.facts.version),
                                         kComputeUnits);
  core_->begin_dispatch();
  while (sets_.size() < threads)
    sets_.emplace_back(*core_);
  std::vector<std::packaged_task<bool()>> tasks;
  for (engine::ResidentSet& residents : sets_) {
    residents.reset();
    tasks.emplace_back([&] {
      for (uint64_t slice = 0; slice < slices; ++slice) {
        if (residents.run_slice(dispatcher) == engine::ResidentSet::SliceResult::kDone)
          return true;
      }
      return false;
    });
  }
  pool_.start(threads - 1, [&](size_t helper) { tasks[helper + 1](); });
  tasks.front()();
  pool_.join();
  return std::all_of(tasks.begin(), tasks.begin() + threads,
                     [](auto& task) { return task.get_future().get(); });
}

engine::ResidentSet::SliceResult Gpu::settle(const engine::Grid& grid) {
  engine::WorkgroupDispatcher dispatcher(grid, *kfdkit_find_target(target_.facts.version),
                                         kComputeUnits);
  core_->begin_dispatch();
  engine::ResidentSet residents(*core_);
  engine::ResidentSet::SliceResult result = {};
  for (int slice = 0; slice < 10 || result == engine::ResidentSet::SliceResult::kWaited; ++slice)
    result = residents.run_slice(dispatcher);
  return result;
}

uint64_t Gpu::instructions() {
  sets_.clear();
  return core_->instructions();
}

}  // namespace kfdkit::isa::test
