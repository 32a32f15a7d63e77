// SPDX-License-Identifier: MIT
//
// Branches, barriers, messages, traps and the hardware registers.
#include "engine/isa/lower/repertoire.h"
#include "engine/isa/run/code_cache.h"

namespace kfdkit::isa {
namespace {

u64 next_address(const Builder& b, const Instruction& in) { return b.address() + 4 * in.words; }

Scalar branch_target(const Builder& b, const Instruction& in) {
  return {.constant = next_address(b, in) + 4 * i64{in.immediate}};
}

void jump(Wave& wave, const Step& step) { wave.pc = wave.read<u64>(step.scalar[0]) & ~u64{3}; }

template <bool kWanted>
void jump_on_scc(Wave& wave, const Step& step) {
  if (wave.scc == kWanted)
    wave.pc = step.scalar[0].constant;
}

template <unsigned kMask, bool kWanted>
void jump_on_lanes(Wave& wave, const Step& step) {
  if (((wave.read<u64>(kMask) & ~step.forced) != 0) == kWanted)
    wave.pc = step.scalar[0].constant;
}

void call(Wave& wave, const Step& step) {
  const u64 back = wave.pc;
  jump(wave, step);
  wave.write(step.sdst, back);
}

Lowering branch(Handler run) {
  return [run](Builder& b, const Instruction& in) {
    b.emit({.run = run, .scalar = {branch_target(b, in)}});
    b.end_block();
  };
}

template <Wave::State kState>
void enter(Builder& b, const Instruction&) {
  b.emit({[](Wave& wave, const Step&) { wave.state = kState; }});
  b.end_block();
}

void add_flow(Repertoire& repertoire) {
  repertoire.add("s_branch", branch(jump));
  repertoire.add("s_cbranch_scc0", branch(jump_on_scc<false>));
  repertoire.add("s_cbranch_scc1", branch(jump_on_scc<true>));
  repertoire.add("s_cbranch_vccz", branch(jump_on_lanes<code::kVcc, false>));
  repertoire.add("s_cbranch_vccnz", branch(jump_on_lanes<code::kVcc, true>));
  repertoire.add("s_cbranch_execz", branch(jump_on_lanes<code::kExec, false>));
  repertoire.add("s_cbranch_execnz", branch(jump_on_lanes<code::kExec, true>));
  repertoire.add("s_getpc_b64", [](Builder& b, const Instruction& in) {
    b.emit({.run = move_scalar<u64>,
            .sdst = b.scalar_result(in.dst.code, 2),
            .scalar = {Scalar{.constant = next_address(b, in)}}});
  });
  repertoire.add("s_setpc_b64", [](Builder& b, const Instruction& in) {
    b.emit({.run = jump, .scalar = {b.scalar(in.src[0].code, 'B', in.literal)}});
    b.end_block();
  });
  repertoire.add("s_swappc_b64 s_call_b64", [](Builder& b, const Instruction& in) {
    const Scalar callee = in.encoding == Encoding::kSopk
                              ? branch_target(b, in)
                              : b.scalar(in.src[0].code, 'B', in.literal);
    b.emit({.run = call, .sdst = b.scalar_result(in.dst.code, 2), .scalar = {callee}});
    b.end_block();
  });
  repertoire.add("s_endpgm", enter<Wave::State::kEnded>);
  repertoire.add("s_barrier", enter<Wave::State::kAtBarrier>);
  repertoire.add("s_sleep", enter<Wave::State::kSleeping>);
}

void lower_trap(Builder& b, const Instruction& in) {
  constexpr u32 kDebugTrap = 3;  // The runtime's handler returns from it, unless a debugger waits.

  const u32 id = in.immediate & 0xff;
  if (id == kDebugTrap)
    return;
  b.emit({.run =
              [](Wave&, const Step& step) {
                throw WaveError{ShaderError::Kind::kTrap, "the kernel trapped", step.parameter};
              },
          .parameter = id});
  b.end_block();
}

void lower_message(Builder& b, const Instruction& in) {
  enum Message { kInterrupt = 1, kGetDoorbell = 10 };

  switch (in.immediate & 0xf) {
    case kInterrupt:
      return b.emit({[](Wave& wave, const Step&) { wave.unit->chip.interrupt(wave.m0()); }});
    case kGetDoorbell:
      return b.emit({[](Wave& wave, const Step&) {
        wave.sgprs[code::kExec] = wave.unit->chip.doorbell_index();
      }});
    default:
      refuse("the message is not one for compute queues");
  }
}

enum HardwareRegister : u32 {
  kMode = 1,
  kStatus = 2,
  kHardwareId = 4,
  kLdsAllocation = 6,
  kOutstandingCounts = 7,
  kMemoryBases = 15,
  kFlatScratchLow = 20,
  kFlatScratchHigh = 21,
  kHardwareId1 = 23,
  kShaderCycles = 29,
};

// The immediate of s_getreg and s_setreg.
struct RegisterField {
  u32 id() const { return bits & 0x3f; }
  u32 shift() const { return bits >> 6 & 0x1f; }
  u32 mask() const { return ~0U >> (31 - (bits >> 11 & 0x1f)) << shift(); }

  u32 bits;
};

u32 read_hardware_register(Wave& wave, u32 id) {
  switch (id) {
    case kMode:
      return wave.mode.bits;
    case kStatus:
      return wave.status();
    case kHardwareId:  // Every workgroup sees itself on the first compute unit.
      return wave.index / 4 | wave.index % 4 << 4;
    case kHardwareId1:
      return wave.index / 4 | wave.index % 4 << 8;
    case kLdsAllocation:
      return wave.unit->lds_bytes / 256 << 12;
    case kOutstandingCounts:
      return 0;
    case kMemoryBases:
      return (wave.sgprs[sgpr::kApertures + 1] & 0xffff0000) |
             wave.sgprs[sgpr::kApertures + 5] >> 16;
    case kFlatScratchLow:
    case kFlatScratchHigh:
      return wave.sgprs[sgpr::kPrivateBase + id - kFlatScratchLow];
    case kShaderCycles:
      wave.may_be_waiting();
      return wave.unit->chip.shader_clock() & 0xfffff;
    default:
      refuse("that hardware register cannot be read");
  }
}

void get_register(Wave& wave, const Step& step) {
  const RegisterField field = {step.parameter};
  wave.write(step.sdst, (read_hardware_register(wave, field.id()) & field.mask()) >> field.shift());
}

void set_register(Wave& wave, const Step& step) {
  const RegisterField field = {step.parameter};
  const auto update = [&](u32& value) {
    value = (value & ~field.mask()) | (wave.read(step.scalar[0]) << field.shift() & field.mask());
  };
  if (field.id() == kFlatScratchLow || field.id() == kFlatScratchHigh)
    return update(wave.sgprs[sgpr::kPrivateBase + field.id() - kFlatScratchLow]);
  if (field.id() != kMode)
    refuse("that hardware register cannot be written");
  update(wave.mode.bits);
  if (wave.mode.has(Mode::kTrapsOnArithmetic))
    refuse("traps on arithmetic exceptions are not supported");
}

void set_mode(Builder& b, u32 mask, Scalar value) {
  const u32 field = kMode | std::countr_zero(mask) << 6 | (std::popcount(mask) - 1) << 11;
  b.emit({.run = set_register, .parameter = field, .scalar = {value}});
  b.end_block();
}

// Replaces the bits of M0 that the parameter has.
void update_m0(Builder& b, u32 mask, Scalar value) {
  b.emit({.run =
              [](Wave& wave, const Step& step) {
                wave.sgprs[code::kM0] =
                    (wave.m0() & ~step.parameter) | (wave.read(step.scalar[0]) & step.parameter);
              },
          .parameter = mask,
          .scalar = {value}});
}

void add_registers(Repertoire& repertoire) {
  constexpr u32 kIndex = 0xff;
  constexpr u32 kIndexedOperands = 0xf000;

  repertoire.add("s_getreg_b32", [](Builder& b, const Instruction& in) {
    b.emit({.run = get_register,
            .sdst = b.scalar_result(in.dst.code, 1),
            .parameter = static_cast<u32>(in.immediate)});
  });
  repertoire.add("s_setreg{,_imm32}_b32", [](Builder& b, const Instruction& in) {
    const unsigned source = in.opcode->has_literal ? code::kLiteral : in.dst.code;
    b.emit({.run = set_register,
            .parameter = static_cast<u32>(in.immediate),
            .scalar = {b.scalar(source, 'b', in.literal)}});
    b.end_block();
  });
  repertoire.add("s_round_mode", [](Builder& b, const Instruction& in) {
    set_mode(b, 0x0f, {.constant = static_cast<u32>(in.immediate)});
  });
  repertoire.add("s_denorm_mode", [](Builder& b, const Instruction& in) {
    set_mode(b, 0xf0, {.constant = static_cast<u32>(in.immediate)});
  });
  repertoire.add("s_set_gpr_idx_on", [](Builder& b, const Instruction& in) {
    update_m0(b, kIndex, b.scalar(in.src[0].code, 'b', in.literal));
    update_m0(b, kIndexedOperands, {.constant = u64{in.src[1].code} << 12});
    set_mode(b, Mode::kIndexing, {.constant = 1});
  });
  repertoire.add("s_set_gpr_idx_off",
                 [](Builder& b, const Instruction&) { set_mode(b, Mode::kIndexing, {}); });
  repertoire.add("s_set_gpr_idx_idx", [](Builder& b, const Instruction& in) {
    update_m0(b, kIndex, b.scalar(in.src[0].code, 'b', in.literal));
  });
  repertoire.add("s_set_gpr_idx_mode", [](Builder& b, const Instruction& in) {
    update_m0(b, kIndexedOperands, {.constant = static_cast<u64>(in.immediate) << 12});
  });
}

}  // namespace

void add_control(Repertoire& repertoire) {
  add_flow(repertoire);
  add_registers(repertoire);
  repertoire.add("s_trap", lower_trap);
  repertoire.add("s_sendmsg", lower_message);
  repertoire.add("s_icache_inv", [](Builder& b, const Instruction&) {
    b.emit({[](Wave& wave, const Step&) { wave.unit->code.distrust(); }});
    b.end_block();
  });

  // Each instruction finishes before the next begins, so there is nothing to wait for or to hint
  // at. No debugger is attached, so its branches are not taken.
  repertoire.add(
      "s_nop v_nop ds_nop s_waitcnt{,_vscnt,_vmcnt,_expcnt,_lgkmcnt,_depctr} s_wait_idle s_wakeup "
      "s_setprio s_clause s_inst_prefetch s_version s_{inc,dec}perflevel s_ttracedata{,_imm} "
      "v_pipeflush s_atc_probe{,_buffer} s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}",
      [](Builder&, const Instruction&) {});

  // The host's caches are coherent. What remains of these is the order that they impose.
  repertoire.add(
      "buffer_{wbinvl1,wbinvl1_vol,wbl2,invl2,gl0_inv,gl1_inv} s_gl1_inv s_dcache_{inv,wb}{,_vol}",
      [](Builder& b, const Instruction&) { b.emit({fence}); });
}

}  // namespace kfdkit::isa
