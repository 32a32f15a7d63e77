// SPDX-License-Identifier: MIT
//
// The control stack ends where the waves' records begin. It has two words that readers skip, the
// sizes that all records share, and a word for each wave. The first wave's record is the highest.
// From its lowest address, a record has VGPRs, AGPRs, SGPRs, hardware registers, trap temporaries
// and, for the first wave of a workgroup, the LDS.
#include "engine/queue/save_area.h"

#include <algorithm>

#include "engine/packets/fields.h"

namespace kfdkit::engine {
namespace {

using isa::WaveState;

constexpr size_t kHeaderBytes = 40;
constexpr uint32_t kLdsBlock = 512;
constexpr uint32_t kIsState = 1U << 31;

// Operand codes.
constexpr size_t kFirstTrapTemporary = 108;
constexpr size_t kM0 = 124;
constexpr size_t kExec = 126;

class Layout {
 public:
  Layout(uint32_t target, const isa::Dispatch& dispatch)
      : gfx10_(target >= 100000),
        lanes_(dispatch.wave32 ? 32 : 64),
        vgprs_((bits(dispatch.rsrc1, 5, 0) + 1) * (dispatch.wave32 ? 8 : 4)),
        sgprs_(gfx10_ ? 128 : 112) {
    constexpr uint32_t kGfx90a = 90010;

    const uint32_t lds_blocks = (dispatch.lds_bytes + kLdsBlock - 1) / kLdsBlock;
    uint32_t sizes = bits(dispatch.rsrc1, 5, 0);
    if (target == kGfx90a) {  // Both kinds share one file, which is counted in eights.
      vgprs_ = (bits(dispatch.rsrc3, 5, 0) + 1) * 4;
      sizes = std::max(sizes, (vgprs_ - 1) / 8);
      agprs_ = (sizes + 1) * 8 - vgprs_;
      sizes |= bits(dispatch.rsrc3, 5, 0) << 24;
    }
    if (gfx10_)
      state_ = {kIsState | sizes | lds_blocks << 10 | dispatch.wave32 << 24, 0};
    else
      state_ = {kIsState | sizes | sgprs_ / 16 << 6 | lds_blocks << 9};
  }

  const std::vector<uint32_t>& state() const { return state_; }
  size_t gap_bytes() const { return gfx10_ ? 0 : 64; }  // Above each record.
  size_t register_bytes() const { return 4 * ((vgprs_ + agprs_) * lanes_ + sgprs_ + 32); }

  uint32_t wave_word(bool first, bool last) const {
    return gfx10_ ? first << 12 | last << 29 : first << 17 | last << 16;
  }

  std::vector<uint32_t> registers(const WaveState& wave) const {
    std::vector<uint32_t> words;
    const auto append = [&](std::span<const uint32_t> values, size_t room) {
      words.insert(words.end(), values.begin(), values.end());
      words.resize(words.size() + room - values.size());
    };
    const auto append_file = [&](size_t first, size_t count) {
      for (size_t row = 0; row < count; ++row) {
        append(row < isa::row::kFirstAgpr ? std::span(wave.rows[first + row].lane, lanes_)
                                          : std::span<const uint32_t>(),
               lanes_);
      }
    };
    append_file(0, vgprs_);
    append_file(isa::row::kFirstAgpr, agprs_);
    append(std::span(wave.sgprs).first(kFirstTrapTemporary), sgprs_);
    append(hardware_registers(wave), 16);
    append(std::span(wave.sgprs).subspan(kFirstTrapTemporary, 16), 16);
    return words;
  }

 private:
  // No exception is ever pending and no access is ever replayed, so TRAPSTS and XNACK_MASK are 0.
  std::vector<uint32_t> hardware_registers(const WaveState& wave) const {
    const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
    std::vector<uint32_t> words = {wave.sgprs[kM0],
                                   low(wave.pc),
                                   low(wave.pc >> 32),
                                   wave.sgprs[kExec],
                                   wave.sgprs[kExec + 1],
                                   wave.status(lanes_),
                                   0,
                                   0};
    if (gfx10_)
      words.insert(words.end(), {wave.mode.bits, low(wave.read<uint64_t>(isa::sgpr::kPrivateBase)),
                                 low(wave.read<uint64_t>(isa::sgpr::kPrivateBase) >> 32)});
    else
      words.insert(words.end(), {0, wave.mode.bits});
    return words;
  }

  const bool gfx10_;
  const uint32_t lanes_;
  uint32_t vgprs_;
  uint32_t agprs_ = 0;
  const uint32_t sgprs_;
  std::vector<uint32_t> state_;
};

}  // namespace

vgpu_queue_saved save_waves(const Residents& residents, const vgpu_queue_info& queue,
                            AddressSpace& memory) {
  if (residents.workgroups.empty())
    return {queue.generation, 0, 0};

  const Layout layout(queue.gfx_target_version, residents.dispatch);
  std::vector<uint32_t> stack = {0, 0};
  stack.insert(stack.end(), layout.state().begin(), layout.state().end());
  size_t wave_bytes = 0;
  for (const auto& [placement, lds, waves] : residents.workgroups) {
    wave_bytes += lds.size() + waves.size() * (layout.register_bytes() + layout.gap_bytes());
    for (size_t index = 0; index < waves.size(); ++index)
      stack.push_back(layout.wave_word(index == 0, index + 1 == waves.size()));
  }
  const size_t stack_bytes = stack.size() * sizeof(uint32_t);
  if (kHeaderBytes + stack_bytes > queue.control_stack_bytes ||
      queue.control_stack_bytes + wave_bytes > queue.save_area_bytes)
    throw std::logic_error("more waves are resident than the GPU has registers for");

  const uint64_t middle = queue.save_area_address + queue.control_stack_bytes;
  memory.write(middle - stack_bytes, stack.data(), stack_bytes);
  uint64_t top = middle + wave_bytes;
  const auto push = [&](std::span<const std::byte> bytes) {
    top -= bytes.size();
    memory.write(top, bytes.data(), bytes.size());
  };
  for (const auto& [placement, lds, waves] : residents.workgroups) {
    for (const WaveState* const& wave : waves) {
      top -= layout.gap_bytes();
      if (&wave == &waves.front())
        push(lds);
      const std::vector<uint32_t> registers = layout.registers(*wave);
      push(std::as_bytes(std::span(registers)));
    }
  }
  return {queue.generation, static_cast<uint32_t>(stack_bytes), static_cast<uint32_t>(wave_bytes)};
}

}  // namespace kfdkit::engine
