// SPDX-License-Identifier: MIT
#include "tests/unit/isa/values/addressing.h"

namespace kfdkit::isa::test::values {
namespace {

constexpr u32 kFirstOffset = 64;  // Leaves room for what the instruction adds to an address.

// Scratch interleaves the dwords of the lanes.
size_t index_of_byte(const Addressing& addressing, const State& state, unsigned lane, u32 offset) {
  if (addressing.space != &State::scratch)
    return offset;
  return (offset / 4 * state.lanes + lane) * 4 + offset % 4;
}

void set_descriptor(State& state, const Descriptor& descriptor) {
  std::copy(descriptor.begin(), descriptor.end(), &state.s[4]);
}

Addressing flat_addressing(State::Bytes State::*space, u64 State::*base, u32 immediate) {
  return {"flat", "v[0:1]", immediate != 0 ? fmt::format(" offset:{}", immediate) : "", space,
          [=](State& state, unsigned lane, u32 offset) {
            state.s[kM0] = UINT32_MAX;
            state.set_vector(0, lane, 64, state.*base + offset - immediate);
          }};
}

// A raw buffer that ends among the addresses of the lanes.
Addressing short_buffer_addressing(const Target& target) {
  constexpr u32 kSize = 1024;
  return {"buffer",
          "v0",
          ", s[4:7], 0 offen offset:12",
          &State::memory,
          [&target](State& state, unsigned lane, u32 offset) {
            set_descriptor(state, raw_buffer(target, state.memory_address, kSize));
            state.v[0][lane] = offset - 12;
          },
          kSize};
}

}  // namespace

std::string Addressing::code(const std::string& name, const std::string& result,
                             const std::string& data) const {
  if (family == "buffer")  // It has one operand for both.
    return fmt::format("{} {}, {}{}", name, data.empty() ? result : data, vector, scalars);
  return fmt::format("{} {}{}{}{}", name, result.empty() ? "" : result + ", ", vector,
                     data.empty() ? "" : ", " + data, scalars);
}

u32 Addressing::offset_of(const State& state, unsigned lane, unsigned size) const {
  const bool adjacent = state.round % 2 == 0;
  const u32 aligned = std::bit_ceil(size);
  if (space == &State::scratch)
    return 16 + (adjacent ? aligned : lane * aligned % 32);
  if (adjacent)
    return kFirstOffset + lane * aligned;
  return kFirstOffset + (lane * 37 + 11) % 64 * 32 + lane * aligned % 32;
}

void Addressing::aim_lanes(State& state, unsigned size) const {
  aim(state, 0, offset_of(state, 0, size));  // A descriptor is valid even if no lane is active.
  state.for_active_lanes([&](unsigned lane) { aim(state, lane, offset_of(state, lane, size)); });
}

u64 Addressing::read(const State& state, unsigned lane, u32 offset, unsigned size) const {
  u64 value = 0;
  const u8* bytes = (state.*space).data();
  for (unsigned i = 0; i < size && offset < limit; ++i)
    value |= u64{bytes[index_of_byte(*this, state, lane, offset + i)]} << 8 * i;
  return value;
}

void Addressing::write(State& state, unsigned lane, u32 offset, unsigned size, u64 value) const {
  u8* bytes = (state.*space).data();
  for (unsigned i = 0; i < size && offset < limit; ++i)
    bytes[index_of_byte(*this, state, lane, offset + i)] = value >> 8 * i;
}

Addressing lds_addressing(u32 immediate) {
  return {"ds", "v0", fmt::format(" offset:{}", immediate), &State::lds,
          [=](State& state, unsigned lane, u32 offset) {
            state.s[kM0] = UINT32_MAX;  // On gfx8, it limits the addresses.
            state.v[0][lane] = offset - immediate;
          }};
}

Addressing buffer_addressing(const Cases& cases, u32 format_word) {
  return {"buffer", "v0", ", s[4:7], s2 offen offset:12", &State::memory,
          [=, &target = cases.target](State& state, unsigned lane, u32 offset) {
            set_descriptor(state, raw_buffer(target, state.memory_address, sizeof state.memory));
            if (format_word != 0)
              state.s[7] = format_word;
            state.s[2] = 36;
            state.v[0][lane] = offset - 36 - 12;
          }};
}

std::vector<Addressing> all_addressings(const Cases& cases) {
  const u32 flat_immediate = cases.generation() == 8 ? 0 : 48;
  return {lds_addressing(48),
          buffer_addressing(cases),
          short_buffer_addressing(cases.target),
          flat_addressing(&State::memory, &State::memory_address, flat_immediate),
          flat_addressing(&State::lds, &State::lds_aperture, flat_immediate),
          {"global", "v[0:1]", ", off offset:-48", &State::memory,
           [](State& state, unsigned lane, u32 offset) {
             state.set_vector(0, lane, 64, state.memory_address + offset + 48);
           }},
          {"global", "v0", ", s[4:5] offset:48", &State::memory,
           [](State& state, unsigned lane, u32 offset) {
             state.set_scalar(4, 64, state.memory_address);
             state.v[0][lane] = offset - 48;
           }},
          {"scratch", "v0", ", off offset:16", &State::scratch,
           [](State& state, unsigned lane, u32 offset) { state.v[0][lane] = offset - 16; }}};
}

}  // namespace kfdkit::isa::test::values
