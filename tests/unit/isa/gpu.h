// SPDX-License-Identifier: MIT
//
// A shader core with memory of its own, for running compiled kernels with no driver or runtime.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <span>
#include <vector>

#include "common/gfx.h"
#include "common/unique_fd.h"
#include "engine/base/thread_pool.h"
#include "engine/isa/decode/target.h"
#include "engine/isa/interpreter/interpreter.h"
#include "engine/schedule/resident_set.h"

namespace kfdkit::isa::test {

const Target& target_named(std::string_view name);
std::vector<std::string> target_names();
// The first number of the target's version, such as 9. Tests state what they expect as AMD's
// manuals do, by generation, so that a wrong trait in the table of targets fails them.
inline unsigned generation_of(const Target& target) { return Gfx{target.facts.version}.major(); }
std::vector<HostPath> supported_paths();

// The last word of a buffer descriptor: for dwords at byte offsets, and for a record for each lane.
uint32_t raw_dwords(const Target& target);
uint32_t dwords_by_lane(const Target& target);

template <class T>
struct Array : std::span<T> {
  uint64_t address;
};

struct FakeChip : Chip {
  void interrupt(uint32_t data) override { interrupts.push_back(data); }
  uint32_t doorbell_index() const override { return 42; }
  uint64_t clock() const override { return ++ticks; }
  uint64_t shader_clock() const override { return cycles; }
  bool has_gws() const override { return gws; }

  std::vector<uint32_t> interrupts;
  mutable uint64_t ticks = 0;
  uint64_t cycles = 0x7654'3210'abcd;
  bool gws = true;
};

class Gpu {
 public:
  // Memory begins a little below the boundary between two windows.
  static constexpr uint64_t kWindowBoundary = 0x7f01'0000'0000;
  static constexpr uint64_t kBase = kWindowBoundary - (1 << 20);
  static constexpr uint64_t kSize = 256 << 20;
  static constexpr uint64_t kLdsAperture = uint64_t{1} << 48;
  static constexpr uint64_t kScratchAperture = uint64_t{2} << 48;

  explicit Gpu(std::string_view target, HostPath path = fastest_host_path());

  // Zeroed, and never freed.
  template <class T>
  Array<T> allocate(size_t count) {
    return at<T>(reserve(count * sizeof(T)), count);
  }
  template <class T>
  Array<T> upload(const std::vector<T>& values) {
    const Array<T> array = allocate<T>(values.size());
    std::copy(values.begin(), values.end(), array.begin());
    return array;
  }
  template <class T>
  Array<T> at(uint64_t address, size_t count) {
    return {{reinterpret_cast<T*>(host_.data() + (address - kBase)), count}, address};
  }

  void load(const std::filesystem::path& code_object);
  // A one-dimensional launch of a loaded kernel. An Array is passed as its address.
  template <class... Args>
  engine::Grid prepare(const std::string& kernel, uint32_t items, uint32_t workgroup_size,
                       const Args&... args) {
    std::vector<std::byte> arguments;
    (append(arguments, args), ...);
    return make_grid(kernel, items, workgroup_size, arguments);
  }
  // One workgroup of raw code, with denormals and IEEE mode on as HIP has them. It declares every
  // register, which leaves room for 256 work-items.
  engine::Grid prepare(const std::vector<uint32_t>& code, uint32_t workgroup_size);
  void give_scratch(engine::Grid& grid, uint32_t bytes_per_lane);

  // Throws what the core throws. Returns false if the grid needs more than `slices` time slices.
  bool run(const engine::Grid& grid, unsigned threads = 1, uint64_t slices = 100'000);
  // Runs the start of a grid, and returns what the scheduler then takes its waves to be doing.
  engine::ResidentSet::SliceResult settle(const engine::Grid& grid);

  // Another core on the same memory.
  std::unique_ptr<Interpreter> make_core() {
    return make_interpreter(target_.facts.version, memory_, chip, fastest_host_path());
  }

  const Target& target() const { return target_; }
  uint64_t instructions();

  FakeChip chip;

 private:
  template <class T>
  static void append(std::vector<std::byte>& bytes, const T& value) {
    bytes.resize((bytes.size() + sizeof value - 1) / sizeof value * sizeof value + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  }
  template <class T>
  static void append(std::vector<std::byte>& bytes, const Array<T>& array) {
    append(bytes, array.address);
  }

  uint64_t reserve(size_t bytes);
  Mapping map_window(uint64_t base, size_t size) const;
  engine::Grid make_grid(const std::string& kernel, uint32_t items, uint32_t workgroup_size,
                         std::vector<std::byte> arguments);

  const Target& target_;
  const UniqueFd file_;
  const Mapping host_;
  AddressSpace memory_;
  const std::unique_ptr<Interpreter> core_;
  std::deque<engine::ResidentSet> sets_;
  engine::ThreadPool pool_;
  uint64_t next_ = kBase;
  std::map<std::string, uint64_t> symbols_;
};

}  // namespace kfdkit::isa::test
