// SPDX-License-Identifier: MIT
//
// Binds control flow, synchronisation, and the nodes that reach the state of the wave or the GPU.
#include <stdexcept>

#include "engine/isa/interpreter/bind/nodes.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {
namespace {

// The values of ir::ReadState.

u32 mode_of(Wave& wave) { return wave.mode.bits; }
u32 status_of(Wave& wave) { return wave.status(wave.unit->lanes); }

// Every workgroup sees itself on the first compute unit, with its waves dealt out to four SIMDs.
template <unsigned kSimdShift>
u32 hardware_id_of(Wave& wave) {
  return wave.index / 4 | wave.index % 4 << kSimdShift;
}

u32 lds_allocation_of(Wave& wave) { return wave.unit->lds_bytes / 256 << 12; }

// The top 16 bits of the LDS aperture, above those of the private one.
u32 memory_bases_of(Wave& wave) {
  const auto top = [&](ir::HiddenRegister base) {
    return wave.read<u64>(StepWriter::sgpr(ir::hidden(base))) >> 48;
  };
  return top(ir::HiddenRegister::kLdsBase) << 16 | top(ir::HiddenRegister::kPrivateBase);
}

u32 doorbell_index_of(Wave& wave) { return wave.unit->chip.doorbell_index(); }
u64 scratch_base_of(Wave& wave) { return wave.unit->scratch_base; }

template <u64 (Chip::*kClock)() const>
u64 clock_of(Wave& wave) {
  wave.may_be_waiting();
  return (wave.unit->chip.*kClock)();
}

template <auto kValue>
void read_into_sgpr(Wave& wave, const Step& step) {
  wave.write(step.sdst, kValue(wave));
}

Handler state_reader(ir::ReadState::What what) {
  using What = ir::ReadState::What;
  switch (what) {
    case What::kMode:
      return read_into_sgpr<mode_of>;
    case What::kStatus:
      return read_into_sgpr<status_of>;
    case What::kHardwareId:
      return read_into_sgpr<hardware_id_of<4>>;
    case What::kHardwareId1:
      return read_into_sgpr<hardware_id_of<8>>;
    case What::kLdsAllocation:
      return read_into_sgpr<lds_allocation_of>;
    case What::kMemoryBases:
      return read_into_sgpr<memory_bases_of>;
    case What::kDoorbellIndex:
      return read_into_sgpr<doorbell_index_of>;
    case What::kShaderClock:
      return read_into_sgpr<clock_of<&Chip::shader_clock>>;
    case What::kRealTimeClock:
      return read_into_sgpr<clock_of<&Chip::clock>>;
    case What::kQueueScratchBase:
      return read_into_sgpr<scratch_base_of>;
  }
  throw std::logic_error("an IR node reads an unknown state");
}

void write_mode(Wave& wave, const Step& step) {
  wave.mode.bits = wave.read(step.scalar[0]);
  if (wave.mode.has(Mode::kTrapsOnArithmetic))
    throw WaveError{ShaderError::Kind::kIllegalInstruction,
                    "traps on arithmetic exceptions are not supported"};
}

// In these three, scalar[0] is the target.

void jump(Wave& wave, const Step& step) { wave.pc = wave.read<u64>(step.scalar[0]) & ~u64{3}; }

template <bool kIfSet>
void jump_on_scc(Wave& wave, const Step& step) {
  if (wave.scc == kIfSet)
    wave.pc = step.scalar[0].constant & ~u64{3};
}

// The forced lanes are those that a wave of 32 lacks.
template <bool kIfEmpty>
void jump_on_mask(Wave& wave, const Step& step) {
  if (((wave.read<u64>(step.scalar[1]) & ~step.forced) == 0) == kIfEmpty)
    wave.pc = step.scalar[0].constant & ~u64{3};
}

template <Wave::State kState>
void enter(Wave& wave, const Step&) {
  wave.state = kState;
}

void trap(Wave& wave, const Step& step) {
  throw WaveError{ShaderError::Kind::kTrap, "the kernel trapped", wave.read(step.scalar[0])};
}

// scalar[0] is the address of the instruction, to which a wave that has to wait goes back.
void synchronise(Wave& wave, const Step& step) {
  if (!wave.unit->chip.has_gws())
    throw WaveError{ShaderError::Kind::kIllegalInstruction,
                    "the queue has not been given global wave sync"};
  const auto& node = step.node<ir::GlobalSync>();
  if (!wave.unit->sync.serve(node.request, wave.read(StepWriter::scalar(node.resource)),
                             wave.read(StepWriter::scalar(node.argument)), wave.sync_ticket)) {
    wave.pc = step.scalar[0].constant;
    wave.state = Wave::State::kSleeping;
  }
}

}  // namespace

void bind(StepWriter& out, const ir::ReadState& node) {
  out.emit({.run = state_reader(node.what), .sdst = out.sgpr(node.result)});
}

void bind(StepWriter& out, const ir::WriteMode& node) {
  out.emit({.run = write_mode, .scalar = {out.scalar(node.source)}});
}

void bind(StepWriter& out, const ir::Branch& node) {
  // In the order of ir::Branch::If.
  static constexpr Handler kHandlers[] = {jump, jump_on_scc<false>, jump_on_scc<true>,
                                          jump_on_mask<true>, jump_on_mask<false>};
  out.emit({.run = kHandlers[static_cast<size_t>(node.condition)],
            .scalar = {out.scalar(node.target), out.scalar(node.mask)}});
}

void bind(StepWriter& out, const ir::Suspend& node) {
  using Reason = ir::Suspend::Reason;
  out.emit({node.reason == Reason::kEnd       ? enter<Wave::State::kEnded>
            : node.reason == Reason::kBarrier ? enter<Wave::State::kAtBarrier>
                                              : enter<Wave::State::kSleeping>});
}

void bind(StepWriter& out, const ir::Trap& node) {
  out.emit({.run = trap, .scalar = {Scalar{.constant = node.id}}});
}

void bind(StepWriter& out, const ir::SendInterrupt& node) {
  const Handler send = [](Wave& wave, const Step& step) {
    wave.unit->chip.interrupt(wave.read(step.scalar[0]));
  };
  out.emit({.run = send, .scalar = {out.scalar(node.data)}});
}

void bind(StepWriter& out, const ir::InvalidateCode&) {
  out.emit({[](Wave& wave, const Step&) { wave.unit->code_epoch.advance(); }});
}

void bind(StepWriter& out, const ir::GlobalSync& node) {
  out.emit({.run = synchronise,
            .scalar = {Scalar{.constant = out.instruction_address()}},
            .kept_node = out.keep(node)});
}

}  // namespace kfdkit::isa
