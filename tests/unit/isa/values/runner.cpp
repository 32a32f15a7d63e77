// SPDX-License-Identifier: MIT
#include "tests/unit/isa/values/runner.h"

#include <cmath>
#include <deque>

#include "engine/isa/decode/decoder.h"
#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test::values {
namespace {

static_assert(std::has_unique_object_representations_v<State>, "States are compared as bytes");

constexpr size_t kFirstSlot = 4096;  // Where the code of the cases begins, after the frame's.
constexpr size_t kSlotBytes = 32;
constexpr u32 kModeAsInHip = 0x3f0;  // All denormals, DX10_CLAMP and IEEE.

// Loads the State, calls a case, and stores the State. It starts with a buffer descriptor for the
// State in s[0:3], and the addresses of the State, the case and scratch in s[4:9].
constexpr const char* kFrame = R"(
    .macro move_vectors operation, file, count, at
      .set i, 0
      .rept \count
        s_movk_i32 s50, \at + 256 * i
        \operation \file[i], v16, s[40:43], s50 offen
        .set i, i + 1
      .endr
    .endm
    .macro move_all_vectors operation
      move_vectors \operation, v, VGPRS, VECTORS_AT
      .if AGPRS
        move_vectors \operation, a, AGPRS, VECTORS_AT + 256 * VGPRS
      .endif
    .endm
    .macro for_lds_chunks body
      s_mov_b32 m0, -1
      .set i, 0
      .rept LDS_BYTES / (16 * LANES)
        s_movk_i32 s50, LDS_AT + i
        \body
        .set i, i + 16 * LANES
      .endr
    .endm
    .macro load_lds_chunk
      buffer_load_dwordx4 v[20:23], v17, s[40:43], s50 offen
      ds_write_b128 v17, v[20:23] offset:i
    .endm
    .macro store_lds_chunk
      ds_read_b128 v[20:23], v17 offset:i
      buffer_store_dwordx4 v[20:23], v17, s[40:43], s50 offen
    .endm

    s_mov_b64 s[40:41], s[0:1]
    s_mov_b64 s[42:43], s[2:3]
    s_mov_b64 s[44:45], s[4:5]
    s_mov_b64 s[46:47], s[6:7]
    s_mov_b64 s[48:49], exec
    .if GENERATION == 9
      s_mov_b64 flat_scratch, s[8:9]
    .elseif GENERATION == 10
      s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s8
      s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s9
    .endif
    v_lshlrev_b32 v16, 2, v0
    v_lshlrev_b32 v17, 4, v0
    for_lds_chunks load_lds_chunk
    move_all_vectors buffer_load_dword
    s_load_dwordx16 s[0:15], s[44:45], 0
    s_load_dwordx16 s[16:31], s[44:45], 64
    s_mov_b32 vcc_lo, s24
    s_mov_b32 vcc_hi, s25
    s_mov_b64 exec, s[26:27]
    s_mov_b32 m0, s28
    s_cmp_lg_u32 s29, 0
    s_setreg_b32 hwreg(HW_REG_MODE), s30

    s_swappc_b64 s[46:47], s[46:47]

    s_mov_b32 s24, vcc_lo
    s_mov_b32 s25, vcc_hi
    s_mov_b64 s[26:27], exec
    s_mov_b32 s28, m0
    s_cselect_b32 s29, 1, 0
    s_getreg_b32 s30, hwreg(HW_REG_MODE)
    s_mov_b32 s31, 1
    s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0
    s_mov_b64 exec, s[48:49]
    for_lds_chunks store_lds_chunk
    move_all_vectors buffer_store_dword
    .set i, 0
    .rept 32
      v_writelane_b32 v20, s[i], i
      .set i, i + 1
    .endr
    s_mov_b32 exec_hi, 0
    buffer_store_dword v20, v16, s[40:43], 0 offen
    s_endpgm
)";

std::vector<u32> assemble_cases(const Cases& cases) {
  const std::pair<const char*, size_t> constants[] = {
      {"GENERATION", cases.generation()},
      {"LANES", cases.lanes},
      {"VGPRS", kVgprs},
      {"AGPRS", cases.has(kVop3p, "v_accvgpr_read_b32") ? kAgprs : 0},
      {"VECTORS_AT", offsetof(State, v)},
      {"LDS_AT", offsetof(State, lds)},
      {"LDS_BYTES", sizeof(State::lds)}};
  std::string source;
  for (const auto& [name, value] : constants)
    source += fmt::format(".set {}, {}\n", name, value);
  source += kFrame;
  for (size_t i = 0; i < cases.list.size(); ++i) {
    source += fmt::format(".org {}\n{}\ns_setpc_b64 s[46:47]\n", kFirstSlot + i * kSlotBytes,
                          cases.list[i].code);
  }
  return assemble({std::string(cases.target.name).c_str(), cases.lanes == 32}, source);
}

// A core on one host path, with the code of all cases in its memory.
class Machine {
 public:
  Machine(const Cases& cases, const std::vector<u32>& code, HostPath path)
      : gpu_(cases.target.name, path),
        grid_(gpu_.prepare(code, cases.lanes)),
        state_(gpu_.allocate<State>(1)) {
    Dispatch& dispatch = grid_.dispatch;
    dispatch.wave32 = cases.lanes == 32;
    dispatch.lds_bytes = sizeof(State::lds);
    dispatch.rsrc2 = 10 << 1;  // The number of user SGPRs.
    dispatch.scratch_base = state_.address + offsetof(State, scratch);
    dispatch.scratch_bytes_per_wave = sizeof(State::scratch);
    grid_.scratch_waves = 1;
    descriptor_ = raw_buffer(cases.target, state_.address, sizeof(State));
  }

  void describe_run(State& state, size_t slot) const {
    state.pc = grid_.dispatch.entry + kFirstSlot + slot * kSlotBytes;
    state.memory_address = state_.address + offsetof(State, memory);
    state.lds_aperture = Gpu::kLdsAperture;
  }

  // Throws ShaderError, except for a trap.
  const State& run(const State& before) {
    State& state = state_.front() = before;
    const u64 addresses[] = {state_.address, before.pc, grid_.dispatch.scratch_base};
    std::memcpy(&grid_.dispatch.user_sgprs[0], &descriptor_, sizeof descriptor_);
    std::memcpy(&grid_.dispatch.user_sgprs[4], addresses, sizeof addresses);
    gpu_.chip.interrupts.clear();
    try {
      if (!gpu_.run(grid_))
        throw std::runtime_error("the wave does not end");
    } catch (const ShaderError& error) {
      if (error.kind != ShaderError::Kind::kTrap)
        throw;
      state.trap = error.trap_id;
    }
    for (const u32 data : gpu_.chip.interrupts)
      state.interrupt += data;
    return state;
  }

 private:
  Gpu gpu_;
  engine::Grid grid_;
  Array<State> state_;
  Descriptor descriptor_;
};

bool same(const State& a, const State& b) { return std::memcmp(&a, &b, sizeof a) == 0; }

bool is_close(const Leeway& leeway, u64 expected, u64 actual) {
  const double ours = value_of(leeway.type, actual);
  const double right = value_of(leeway.type, expected);
  if (std::isnan(right)) {
    return std::isnan(ours) &&
           (is_signalling(leeway.type, expected) || !is_signalling(leeway.type, actual));
  }
  return std::isfinite(ours) && std::isfinite(right) &&
         (std::max(expected, actual) - std::min(expected, actual) <= leeway.ulps ||
          std::abs(ours - right) < leeway.absolute);
}

void allow_leeway(const Leeway& leeway, State& expected, const State& actual) {
  const unsigned bits = leeway.type.bits;
  expected.for_active_lanes([&](unsigned lane) {
    for (unsigned i = 0; i < leeway.count; ++i) {
      const unsigned first = leeway.first_bit + i * bits;
      const u64 all = expected.vector(kResult, lane, 64);
      const u64 ours = field(actual.vector(kResult, lane, 64), first, bits);
      if (is_close(leeway, field(all, first, bits), ours))
        expected.set_vector(kResult, lane, 64, with_field(all, first, bits, ours));
    }
  });
}

std::string first_difference(const State& before, const State& expected, const State& actual) {
  const auto message = [](const std::string& place, u32 ours, u32 right) {
    return fmt::format("{} is {:#x}, not {:#x}", place, ours, right);
  };
  const auto operands = [](const auto& pair_at) {
    return fmt::format("; the pairs 0, 2, 4 and 8 held {:016x} {:016x} {:016x} {:016x}", pair_at(0),
                       pair_at(2), pair_at(4), pair_at(kResult));
  };
  for (unsigned reg = 0; reg < expected.v.size(); ++reg) {
    for (unsigned lane = 0; lane < 64; ++lane) {
      if (actual.v[reg][lane] != expected.v[reg][lane]) {
        return message(fmt::format("lane {} of {}{}", lane, reg < kA0 ? 'v' : 'a',
                                   reg < kA0 ? reg : reg - kA0),
                       actual.v[reg][lane], expected.v[reg][lane]) +
               operands([&](unsigned first) { return before.vector(first, lane, 64); });
      }
    }
  }
  constexpr const char* kNames[] = {"vcc_lo", "vcc_hi", "exec_lo", "exec_hi",
                                    "m0",     "scc",    "mode",    "finished"};
  for (unsigned reg = 0; reg < kScalars; ++reg) {
    if (actual.s[reg] != expected.s[reg]) {
      return message(reg < kVcc ? registers('s', reg, 32) : kNames[reg - kVcc], actual.s[reg],
                     expected.s[reg]) +
             operands([&](unsigned first) { return before.scalar(first, 64); });
    }
  }
  for (const auto& [name, bytes] :
       {std::pair{"LDS", &State::lds}, {"memory", &State::memory}, {"scratch", &State::scratch}}) {
    for (size_t at = 0; at < sizeof(State::Bytes); ++at) {
      if ((actual.*bytes)[at] != (expected.*bytes)[at])
        return message(fmt::format("byte {} of {}", at, name), (actual.*bytes)[at],
                       (expected.*bytes)[at]);
    }
  }
  return actual.trap != expected.trap
             ? message("the trap", actual.trap, expected.trap)
             : message("the interrupt", actual.interrupt, expected.interrupt);
}

// What a round starts from, before a case sets its operands.
State random_state(unsigned lanes, unsigned round, Random& random) {
  std::array<u64, sizeof(State) / sizeof(u64)> noise;
  for (u64& word : noise)
    word = random();
  auto state = std::bit_cast<State>(noise);
  const u64 all = ~u64{0};
  const u64 masks[] = {all, all, all, random(), random(), random(), u64{1} << random() % lanes, 0};
  state.set_scalar(kExec, 64, field(masks[round % std::size(masks)], 0, lanes));
  state.s[kScc] &= 1;
  state.s[kMode] = kModeAsInHip;
  state.s[kFinished] = state.trap = state.interrupt = 0;
  state.lanes = lanes;
  state.round = round;
  return state;
}

class Runner {
 public:
  Runner(const Cases& cases, const std::vector<u32>& code)
      : cases_(cases), random_(seed() * 1'000'000 + cases.target.facts.version + cases.lanes) {
    for (const HostPath path : supported_paths())
      machines_.emplace_back(cases, code, path);
  }

  // Returns whether the reference ever changed anything. A mismatch throws std::runtime_error.
  bool run(size_t slot) {
    const Case& each = cases_.list[slot];
    bool has_value = false;
    for (unsigned round = 0; round < each.rounds; ++round) {
      if (round == starts_.size())
        starts_.push_back(random_state(cases_.lanes, round, random_));
      Machine& machine = machines_[round % machines_.size()];
      State before = starts_[round];
      machine.describe_run(before, slot);
      if (each.prepare)
        each.prepare(before, random_);
      const State& actual = machine.run(before);

      before.s[kFinished] = 1;
      State expected = before;
      if (each.reference)
        each.reference(expected);
      has_value = has_value || !same(expected, before);
      if (each.leeway.type.is_float && !same(expected, actual))
        allow_leeway(each.leeway, expected, actual);
      if (!same(expected, actual))
        throw std::runtime_error(first_difference(before, expected, actual));
    }
    if (each.reference && !has_value)
      throw std::runtime_error("the reference never changes anything");
    return has_value;
  }

 private:
  const Cases& cases_;
  Random random_;
  std::deque<Machine> machines_;
  std::deque<State> starts_;
};

}  // namespace

void run_cases(const Cases& cases, Outcome& outcome) {
  const std::vector<u32> code = assemble_cases(cases);
  Runner runner(cases, code);
  for (size_t slot = 0; slot < cases.list.size(); ++slot) {
    try {
      const bool has_value = runner.run(slot);
      const auto words = std::span(code).subspan((kFirstSlot + slot * kSlotBytes) / sizeof(u32));
      (has_value ? outcome.with_value : outcome.without_value)
          .emplace(decode(cases.target, words).value().opcode->name);
    } catch (const std::runtime_error& error) {
      outcome.failures.push_back(
          fmt::format("wave{}: {}: {}", cases.lanes, cases.list[slot].code, error.what()));
    }
  }
}

}  // namespace kfdkit::isa::test::values
