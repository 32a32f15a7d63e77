// SPDX-License-Identifier: MIT
//
// Instructions that steer a wave: branches, EXEC, the MODE register, and those with no value.
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

// A jump skips the first of these.
constexpr std::string_view kTwoMarks = "\ns_movk_i32 s10, 1\ns_movk_i32 s11, 1";

void leave_marks(State& state, bool jumps) {
  if (!jumps)
    state.s[10] = 1;
  state.s[11] = 1;
}

void add_branch(Cases& cases, std::string_view names, bool (*jumps)(const State&)) {
  // Either half of VCC and of EXEC may be the only one with a bit.
  const auto prepare = [](State& state, Random& random) {
    const u64 masks[] = {0, u64{1} << random() % 32, u64{1} << (32 + random() % 32)};
    state.set_scalar(kVcc, 64, masks[state.round % 3]);
    state.set_mask(kExec, masks[state.round / 3 % 3]);
    state.s[kScc] = state.round % 2;
  };
  for (const std::string& name : cases.present(names)) {
    cases.add({fmt::format("{} 1{}", name, kTwoMarks),
               prepare,
               [=](State& state) { leave_marks(state, jumps(state)); },
               {},
               9});
  }
}

void add_jumps(Cases& cases) {
  add_branch(cases, "s_branch", [](const State&) { return true; });
  add_branch(cases, "s_cbranch_scc0", [](const State& state) { return state.s[kScc] == 0; });
  add_branch(cases, "s_cbranch_scc1", [](const State& state) { return state.s[kScc] == 1; });
  add_branch(cases, "s_cbranch_vccz", [](const State& state) { return state.mask(kVcc) == 0; });
  add_branch(cases, "s_cbranch_vccnz", [](const State& state) { return state.mask(kVcc) != 0; });
  add_branch(cases, "s_cbranch_execz", [](const State& state) { return state.mask(kExec) == 0; });
  add_branch(cases, "s_cbranch_execnz", [](const State& state) { return state.mask(kExec) != 0; });
  // No debugger is attached.
  add_branch(cases, "s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}",
             [](const State&) { return false; });

  const auto aim = [](State& state, Random&) { state.set_scalar(0, 64, state.pc + 8); };
  const auto link = [](State& state) { state.set_scalar(kResult, 64, state.pc + 4); };
  const auto call = [=](State& state) {
    link(state);
    leave_marks(state, true);
  };
  cases.add({"s_getpc_b64 s[8:9]", {}, link});
  cases.add({fmt::format("s_setpc_b64 s[0:1]{}", kTwoMarks), aim,
             [](State& state) { leave_marks(state, true); }});
  cases.add({fmt::format("s_swappc_b64 s[8:9], s[0:1]{}", kTwoMarks), aim, call});
  cases.add({fmt::format("s_call_b64 s[8:9], 1{}", kTwoMarks), {}, call});

  cases.add({"s_endpgm", {}, [](State& state) { state.s[kFinished] = 0; }});
  // LLVM's guide to AMDGPU gives this number to llvm.trap, which ends the dispatch.
  cases.add({"s_trap 2", {}, [](State& state) {
               state.s[kFinished] = 0;
               state.trap = 2;
             }});
  // ROCr's trap handler signals an event so, with its number in M0.
  cases.add({"s_sendmsg sendmsg(MSG_INTERRUPT)",
             [](State& state, Random&) { state.s[kM0] &= 0xff; },
             [](State& state) { state.interrupt = state.s[kM0]; }});
}

void add_exec_operation(Cases& cases, std::string_view stem, u64 (*combine)(u64 source, u64 exec)) {
  const auto prepare = [](State& state, Random& random) {
    const Operands values = draw({{state.lanes}, {state.lanes}}, Floats::kAny, random);
    state.set_mask(0, random() % 4 == 0 ? ~values[1] : values[0]);
    state.set_mask(kExec, values[1]);
  };
  for (const std::string& name :
       cases.present(fmt::format("s_{}_{{saveexec,wrexec}}_b{}", stem, cases.lanes))) {
    const bool saves = name.find("saveexec") != name.npos;
    const auto reference = [=](State& state) {
      const u64 old = state.mask(kExec);
      state.set_mask(kExec, combine(state.mask(0), old));
      state.set_mask(kResult, saves ? old : state.mask(kExec));
      state.s[kScc] = state.mask(kExec) != 0;
    };
    cases.add({fmt::format("{} {}, {}", name, cases.mask(kResult), cases.mask(0)),
               prepare,
               reference,
               {},
               kScalarRounds});
  }
}

void add_exec_operations(Cases& cases) {
  add_exec_operation(cases, "and", [](u64 a, u64 exec) { return a & exec; });
  add_exec_operation(cases, "or", [](u64 a, u64 exec) { return a | exec; });
  add_exec_operation(cases, "xor", [](u64 a, u64 exec) { return a ^ exec; });
  add_exec_operation(cases, "andn1", [](u64 a, u64 exec) { return ~a & exec; });
  add_exec_operation(cases, "andn2", [](u64 a, u64 exec) { return a & ~exec; });
  add_exec_operation(cases, "orn1", [](u64 a, u64 exec) { return ~a | exec; });
  add_exec_operation(cases, "orn2", [](u64 a, u64 exec) { return a | ~exec; });
  add_exec_operation(cases, "nand", [](u64 a, u64 exec) { return ~(a & exec); });
  add_exec_operation(cases, "nor", [](u64 a, u64 exec) { return ~(a | exec); });
  add_exec_operation(cases, "xnor", [](u64 a, u64 exec) { return ~(a ^ exec); });
}

void add_mode_operations(Cases& cases) {
  constexpr unsigned kGprIndexing = 27;
  const auto any_mode = [](State& state, Random& random) { state.s[kMode] = random() % 0x400; };
  const auto sets = [](Scalar place, unsigned first, unsigned count, u32 value) {
    return [=](State& state) { state.s[place] = with_field(state.s[place], first, count, value); };
  };
  cases.add({"s_getreg_b32 s8, hwreg(HW_REG_MODE, 2, 5)", any_mode,
             [](State& state) { state.s[kResult] = field(state.s[kMode], 2, 5); }});
  cases.add({"s_setreg_b32 hwreg(HW_REG_MODE, 3, 4), s0", any_mode,
             [=](State& state) { sets(kMode, 3, 4, state.s[0])(state); }});
  cases.add(
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 1, 6), 0x1ed", any_mode, sets(kMode, 1, 6, 0x1ed)});
  cases.add({"s_round_mode 0xd", any_mode, sets(kMode, 0, 4, 0xd)});
  cases.add({"s_denorm_mode 0xb", any_mode, sets(kMode, 4, 4, 0xb)});

  cases.add({"s_set_gpr_idx_on s0, 0xa", {}, [=](State& state) {
               sets(kMode, kGprIndexing, 1, 1)(state);
               sets(kM0, 0, 8, state.s[0])(state);
               sets(kM0, 12, 4, 0xa)(state);
             }});
  cases.add(
      {"s_set_gpr_idx_idx s0", {}, [=](State& state) { sets(kM0, 0, 8, state.s[0])(state); }});
  cases.add({"s_set_gpr_idx_mode 0x5", {}, sets(kM0, 12, 4, 5)});
  cases.add({"s_set_gpr_idx_off",
             [=](State& state, Random&) { sets(kMode, kGprIndexing, 1, 1)(state); },
             sets(kMode, kGprIndexing, 1, 0)});
}

// Waits, hints and cache maintenance. The Waves suite checks that s_barrier holds a wave back.
constexpr const char* kWithoutValue[] = {"buffer_gl0_inv",
                                         "buffer_gl1_inv",
                                         "buffer_invl2",
                                         "buffer_wbinvl1",
                                         "buffer_wbinvl1_vol",
                                         "buffer_wbl2",
                                         "ds_nop",
                                         "s_atc_probe 7, s[0:1], 0",
                                         "s_atc_probe_buffer 7, s[0:3], 0",
                                         "s_barrier",
                                         "s_clause 1",
                                         "s_dcache_inv",
                                         "s_dcache_inv_vol",
                                         "s_dcache_wb",
                                         "s_dcache_wb_vol",
                                         "s_decperflevel 1",
                                         "s_gl1_inv",
                                         "s_icache_inv",
                                         "s_incperflevel 1",
                                         "s_inst_prefetch 2",
                                         "s_nop 3",
                                         "s_setprio 2",
                                         "s_sleep 1",
                                         "s_ttracedata",
                                         "s_ttracedata_imm 1",
                                         "s_version 4",
                                         "s_wait_idle",
                                         "s_waitcnt 0",
                                         "s_waitcnt_depctr 0xffe3",
                                         "s_waitcnt_expcnt null, 0",
                                         "s_waitcnt_lgkmcnt null, 0",
                                         "s_waitcnt_vmcnt null, 0",
                                         "s_waitcnt_vscnt null, 0",
                                         "s_wakeup",
                                         "v_nop",
                                         "v_pipeflush"};

}  // namespace

void add_control_cases(Cases& cases) {
  add_jumps(cases);
  add_exec_operations(cases);
  add_mode_operations(cases);
  for (const char* code : kWithoutValue)
    cases.add({code});
}

}  // namespace kfdkit::isa::test::values
