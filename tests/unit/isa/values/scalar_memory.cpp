// SPDX-License-Identifier: MIT
//
// Scalar loads, stores and atomics, through an address or a buffer descriptor in s[0:3].
#include "tests/unit/isa/values/atomics.h"
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

constexpr u32 kScalarOffset = 0x128;

void add_scalar_accesses(Cases& cases, bool is_buffer, bool offset_in_register) {
  const std::string prefix = is_buffer ? "s_buffer_" : "s_";
  const std::string address =
      fmt::format("{}, {}", is_buffer ? "s[0:3]" : "s[0:1]",
                  offset_in_register ? "m0" : std::to_string(kScalarOffset));
  const auto aim = [&target = cases.target](State& state, Random&) {
    const Descriptor descriptor = raw_buffer(target, state.memory_address, sizeof state.memory);
    std::copy(descriptor.begin(), descriptor.end(), state.s.begin());
    state.s[kM0] = kScalarOffset;
  };

  for (const unsigned dwords : {1, 2, 4, 8, 16}) {
    const std::string rest =
        fmt::format("_dword{} {}, {}", dwords > 1 ? fmt::format("x{}", dwords) : "",
                    registers('s', kResult, 32 * dwords), address);
    cases.add({fmt::format("{}load{}", prefix, rest), aim, [=](State& state) {
                 std::memcpy(&state.s[kResult], &state.memory[kScalarOffset], 4 * dwords);
               }});
    cases.add({fmt::format("{}store{}", prefix, rest), aim, [=](State& state) {
                 std::memcpy(&state.memory[kScalarOffset], &state.s[kResult], 4 * dwords);
               }});
  }

  const bool returns = offset_in_register;  // Each atomic gets one case with glc, and one without.
  for (const Atomic& atomic : atomics()) {
    const unsigned bits = atomic.operation.result.bits;
    const size_t count = atomic.operation.sources.size() - 1;
    const auto place = [=](size_t i) { return kResult + (count - i) * bits / 32; };
    const auto prepare = [=](State& state, Random& random) {
      aim(state, random);
      const Operands operands = draw_for(atomic, random);
      std::memcpy(&state.memory[kScalarOffset], operands.data(), bits / 8);
      for (size_t i = 1; i <= count; ++i)
        state.set_scalar(place(i), bits, operands[i]);
    };
    const auto reference = [=](State& state) {
      Operands operands = {};
      std::memcpy(operands.data(), &state.memory[kScalarOffset], bits / 8);
      for (size_t i = 1; i <= count; ++i)
        operands[i] = state.scalar(place(i), bits);
      const u64 result = atomic.operation.apply(operands);
      std::memcpy(&state.memory[kScalarOffset], &result, bits / 8);
      if (returns)
        state.set_scalar(kResult, bits, operands[0]);
    };
    for (const std::string& name : cases.present(prefix + "atomic_" + atomic.in_memory)) {
      cases.add({fmt::format("{} {}, {}{}", name, registers('s', kResult, count * bits), address,
                             returns ? " glc" : ""),
                 prepare,
                 reference,
                 {},
                 kScalarRounds / 2});
    }
  }
}

}  // namespace

void add_scalar_memory_cases(Cases& cases) {
  for (const bool is_buffer : {false, true}) {
    add_scalar_accesses(cases, is_buffer, false);
    add_scalar_accesses(cases, is_buffer, true);
  }
}

}  // namespace kfdkit::isa::test::values
