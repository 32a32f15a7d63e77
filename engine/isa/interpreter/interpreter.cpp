// SPDX-License-Identifier: MIT
//
// Runs the waves of a workgroup in turn on one thread. A wave keeps the thread until it ends, waits
// or has used its quantum, so waves that wait for each other in spin loops all make progress.
// After a barrier, pacer.h shortens the turns.
#include "engine/isa/interpreter/interpreter.h"

#include <fmt/core.h>
#include <x86intrin.h>

#include <algorithm>

#include "engine/isa/decode/decoder.h"
#include "engine/isa/interpreter/code_cache.h"
#include "engine/isa/interpreter/launcher.h"
#include "engine/isa/interpreter/pacer.h"
#include "engine/isa/lower/rules.h"

namespace kfdkit::isa {
namespace {

using State = Wave::State;

constexpr unsigned kQuantum = 4096;  // In instructions. The clock is read about this often.
// A loop of more instructions than this does work of its own, even if it watches a flag.
constexpr unsigned kLongestSpinLoop = 32;
// About a millisecond, in ticks of the CPU's time stamp counter. The system's clock would cost a
// system call under User-Mode Linux, which takes about as long as a quantum.
constexpr u64 kTimeSlice = 2'500'000;

// A kernel touches a few pages for each wave. Huge pages would make it pay for all of them.
Mapping sparse_memory(size_t size) {
  Mapping mapping = Mapping::anonymous(size);
  madvise(mapping.data(), size, MADV_NOHUGEPAGE);  // Fails only where there are none.
  return mapping;
}

// What the workgroups of a queue share.
struct QueueResources {
  const Target& target;
  AddressSpace& memory;
  Chip& chip;
  CodeCache code;
  WaveSync sync = {};
  unsigned quantum = kQuantum;
  u64 time_slice = kTimeSlice;
  std::atomic<u64> instructions = 0;
};

// The blocks that one workgroup has used lately, reached without a lock.
class RecentBlocks {
 public:
  const Block& find(CodeCache& code, const Wave& wave) {
    Slot& slot = slots_[wave.pc / 4 % slots_.size()];
    const u64 epoch = code.epoch().current();
    if (slot.address != wave.pc || slot.epoch != epoch || slot.mode != wave.mode.bits) [[unlikely]]
      slot = {wave.pc, epoch, wave.mode.bits,
              code.find(wave.pc, wave.mode, wave.unit->lanes, wave.unit->registers)};
    return *slot.block;
  }

 private:
  struct Slot {
    u64 address = 0;
    u64 epoch = 0;  // Every dispatch has a new one, so it covers wave size and registers too.
    u32 mode = 0;
    std::shared_ptr<const Block> block;
  };

  std::array<Slot, 512> slots_;
};

class InterpretedWorkgroup final : public Workgroup {
 public:
  explicit InterpretedWorkgroup(QueueResources& shared)
      : shared_(shared),
        unit_{shared.memory, shared.chip, shared.code.epoch(), shared.sync, lds_.data()} {}
  ~InterpretedWorkgroup() override { shared_.instructions += executed_; }

  void start(const Dispatch& dispatch, const Placement& placement) override {
    count_ = live_ = 0;
    count_ = live_ = launcher_.launch(dispatch, placement, unit_, waves_);
    placement_ = placement;
    turn_ = at_barrier_ = 0;
    pacer_.stop();
  }

  Progress run() override {
    Progress progress = Progress::kRunning;
    try {
      shared_.memory.guarded([&] { progress = run_slice(); });
    } catch (const MemoryFault& fault) {
      ShaderError error =
          stop(ShaderError::Kind::kMemoryFault, fault.what(), lane_at(fault.address));
      error.fault = fault;
      throw ShaderError(error);
    } catch (const WaveError& cause) {
      ShaderError error = stop(cause.kind, cause.reason, lane_at(std::nullopt));
      error.trap_id = cause.trap_id;
      throw ShaderError(error);
    } catch (const UnsupportedDescriptor& cause) {
      const std::string reason = fmt::format("{} is not supported (in the descriptor, {} is {})",
                                             cause.feature, cause.field, cause.value);
      throw stop(ShaderError::Kind::kIllegalInstruction, reason.c_str(), std::nullopt);
    }
    return progress;
  }

  WorkgroupState save() override {
    WorkgroupState state = {placement_, {unit_.lds, unit_.lds_bytes}, {}};
    const RegisterSet used = shared_.code.used_registers();
    for (Wave& wave : std::span(waves_, count_)) {
      if (wave.state == State::kEnded)
        continue;
      // A register with two names has a row for each, and a kernel may use only one of them.
      for (unsigned agpr = 0; agpr < unit_.registers.aliased_agprs(); ++agpr) {
        if (!used[code::kFirstAgpr + agpr])
          wave.rows[row::kFirstAgpr + agpr] = wave.rows[unit_.registers.first_agpr() + agpr];
      }
      state.waves.push_back(&wave);
    }
    return state;
  }

  void load(const Dispatch& dispatch, const WorkgroupState& state) override {
    count_ = live_ = 0;
    count_ = launcher_.restore(dispatch, state, unit_, waves_);
    placement_ = state.placement;
    turn_ = 0;
    // The pacer's clocks are not saved, and the waves may have just left a barrier.
    pacer_.leave_barrier(runnable_waves());
    live_ = state.waves.size();
    at_barrier_ = std::ranges::count(state.waves, State::kAtBarrier, &WaveState::state);
    open_barrier_if_full();
  }

 private:
  Progress run_slice() {
    std::optional<u64> start;
    u64 next_look = executed_ + shared_.quantum;
    unit_.polls.take_repeat();
    // Turns in a row in which a wave did nothing, polled, or went to sleep.
    for (unsigned idle = 0; idle < count_;) {
      if (live_ == 0)
        return Progress::kFinished;
      if (executed_ >= next_look) {
        if (unit_.polls.take_repeat())
          return Progress::kWatching;
        const u64 now = __rdtsc();
        start = start.value_or(now);
        if (now - *start >= shared_.time_slice)
          return Progress::kRunning;
        next_look = executed_ + shared_.quantum;
      }
      idle = take_turn(waves_[turn_]) ? 0 : idle + 1;
      turn_ = turn_ + 1 < count_ ? turn_ + 1 : 0;
    }
    if (live_ == 0)
      return Progress::kFinished;
    const bool polling = std::any_of(
        waves_, waves_ + count_, [](const Wave& wave) { return wave.state == State::kPolling; });
    return polling ? Progress::kPolling : Progress::kWaiting;
  }

  // Returns whether the wave made progress.
  bool take_turn(Wave& wave) {
    if (wave.state == State::kEnded || wave.state == State::kAtBarrier || wave.halted)
      return false;
    wave.state = State::kReady;
    wave.repeats = 0;
    const unsigned executed = run_blocks(wave);
    if (wave.state == State::kPolling && executed > Wave::kRepeatsOfPolling * kLongestSpinLoop)
      wave.state = State::kReady;
    live_ -= wave.state == State::kEnded;
    at_barrier_ += wave.state == State::kAtBarrier;
    open_barrier_if_full();
    return wave.state != State::kSleeping && wave.state != State::kPolling;
  }

  void open_barrier_if_full() {
    if (at_barrier_ == 0 || at_barrier_ != live_)
      return;
    for (Wave& waiting : std::span(waves_, count_)) {
      if (waiting.state == State::kAtBarrier)
        waiting.state = State::kReady;
    }
    at_barrier_ = 0;
    pacer_.leave_barrier(runnable_waves());
  }

  u64 runnable_waves() const {
    u64 mask = 0;
    for (unsigned i = 0; i < count_; ++i)
      mask |= u64{waves_[i].state == State::kReady && !waves_[i].halted} << i;
    return mask;
  }

  // Runs the wave for as long as the pacer allows. Returns the number of instructions.
  unsigned run_blocks(Wave& wave) {
    const Pacer::Turn turn = pacer_.plan_turn(turn_);
    const unsigned length = std::min(turn.length, shared_.quantum);
    Pacer::Ending ending = Pacer::Ending::kUsedUp;
    unsigned executed = 0;
    do {
      const Block& block = recent_.find(shared_.code, wave);
      if (executed >= turn.writes_end && block.writes_memory) {
        ending = Pacer::Ending::kBeforeWrite;
        break;
      }
      block_ = &block;
      wave.pc = block.end;
      for (const Step& step : block.steps.list) {
        wave.step = &step;
        step.run(wave, step);
      }
      executed += block.instructions;
    } while (wave.state == State::kReady && executed < length);
    pacer_.end_turn(turn_, executed,
                    wave.state == State::kReady ? ending : Pacer::Ending::kNotRunnable);
    executed_ += executed;
    return executed;
  }

  // The lane of the access under way that reaches `address`, or else its first.
  std::optional<unsigned> lane_at(std::optional<u64> address) const {
    const Wave& wave = waves_[turn_];
    if (wave.pending.lanes == 0)
      return std::nullopt;
    const Row* rows = &wave.rows[row::kAddress];
    u64 reaching = 0;
    for_each_lane(wave.pending.lanes, [&](unsigned lane) {
      const u64 first = wave.pending.block != 0
                            ? wave.pending.block + lane * wave.pending.bytes
                            : u64{rows[1].lane[lane]} << 32 | rows[0].lane[lane];
      reaching |= u64{address && *address - first < wave.pending.bytes} << lane;
    });
    return first_lane(reaching != 0 ? reaching : wave.pending.lanes);
  }

  // The error for the step that was running.
  ShaderError stop(ShaderError::Kind kind, const char* reason, std::optional<unsigned> lane) {
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
    const unsigned word = waves_[turn_].step->word;
    const u64 pc = block_->address + 4 * word;
    const auto [x, y, z] = placement_.id;
    return {kind, pc,
            fmt::format(
                "{} {}: {} (workgroup {},{},{}, wave {}{})", shared_.target.name,
                describe_instruction(shared_.target, pc, std::span(block_->words).subspan(word)),
                reason, x, y, z, turn_, lane ? fmt::format(", lane {}", *lane) : "")};
  }

  QueueResources& shared_;
  const Mapping registers_ = sparse_memory(kMaxWaves * sizeof(Wave));
  Wave* const waves_ = reinterpret_cast<Wave*>(registers_.data());
  Launcher launcher_{shared_.target};
  const Mapping lds_ = sparse_memory(launcher_.max_lds_bytes());
  ComputeUnit unit_;
  RecentBlocks recent_;
  Pacer pacer_;

  Placement placement_;
  unsigned count_ = 0;
  unsigned live_ = 0;
  unsigned at_barrier_ = 0;
  unsigned turn_ = 0;
  const Block* block_ = nullptr;  // The one that the wave whose turn it is runs.
  u64 executed_ = 0;              // Instructions, by all workgroups that it has held.
};

class InterpretingCore final : public Interpreter {
 public:
  InterpretingCore(const Target& target, AddressSpace& memory, Chip& chip, HostPath path)
      : shared_{target, memory, chip, {target, handlers_of(path), memory}} {}

  void begin_dispatch() override { shared_.code.begin_dispatch(); }
  std::unique_ptr<Workgroup> make_workgroup() override {
    return std::make_unique<InterpretedWorkgroup>(shared_);
  }
  GwsState save_gws() override { return shared_.sync.save(); }
  void load_gws(const GwsState& state) override { shared_.sync.load(state); }
  u64 instructions() const override { return shared_.instructions; }
  void shorten_slices(unsigned instructions) override {
    shared_.quantum = std::max(instructions, 1U);
    shared_.time_slice = 0;
  }

 private:
  QueueResources shared_;
};

}  // namespace

std::unique_ptr<Interpreter> make_interpreter(uint32_t gfx_target_version, AddressSpace& memory,
                                              Chip& chip, HostPath path) {
  return std::make_unique<InterpretingCore>(find_target(gfx_target_version), memory, chip, path);
}

void prepare_cores() {
  targets();
  prepare_rules();
}

std::unique_ptr<Core> make_core(uint32_t gfx_target_version, AddressSpace& memory, Chip& chip) {
  return make_interpreter(gfx_target_version, memory, chip, fastest_host_path());
}

}  // namespace kfdkit::isa
