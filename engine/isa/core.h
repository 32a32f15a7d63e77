// SPDX-License-Identifier: MIT
//
// The interface between the shader core and the rest of the engine. The rest acts as the GPU's
// command processor: it works out the registers of a dispatch, and decides which workgroup runs on
// which thread. The core acts as the wave launcher and the compute unit. The interface does not
// depend on the back end, so a compiler could implement it as the interpreter does.
#pragma once

#include <kfdkit/gpu_targets.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/isa/wave_state.h"
#include "engine/memory/address_space.h"

namespace kfdkit::isa {

using Dim3 = std::array<uint32_t, 3>;

// The COMPUTE_* registers of one dispatch. The values come from the client and are not trusted.
struct Dispatch {
  uint64_t entry = 0;  // GPU address of the first instruction.
  uint32_t rsrc1 = 0;
  uint32_t rsrc2 = 0;  // Its LDS size is ignored in favour of lds_bytes.
  uint32_t rsrc3 = 0;
  std::array<uint32_t, 16> user_sgprs = {};
  Dim3 workgroup_size = {1, 1, 1};  // Of a whole workgroup, in work-items.
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes_per_wave = 0;
  bool wave32 = false;
  // A kernel that uses a register which its descriptor does not declare is stopped. Code that PM4
  // packets launch has none, and goes on as on a GPU: AMD's kfdtest relies on that.
  bool has_kernel_descriptor = true;
  uint64_t lds_aperture = 0;
  uint64_t scratch_aperture = 0;
  uint64_t scratch_base = 0;  // What flat-scratch addresses are relative to on gfx8.
  uint32_t packet_slot = 0;   // The AQL packet's place in its ring, which waves get in ttmp6.
};

// One workgroup of a dispatch.
struct Placement {
  Dim3 id = {};
  Dim3 size = {1, 1, 1};  // Less than Dispatch::workgroup_size at the edge of a grid.
  // Wave n gets the scratch offset (first_scratch_wave + n) * scratch_bytes_per_wave.
  uint32_t first_scratch_wave = 0;
};

// Why a wave stopped for good. what() names the instruction and its address.
class ShaderError : public std::runtime_error {
 public:
  enum class Kind {
    kBadDispatch,         // More work-items or LDS than the target has, or undeclared registers.
    kIllegalInstruction,  // Not an instruction, or one that this core lacks.
    kMemoryFault,         // See `fault`.
    kApertureViolation,
    kTrap,      // See `trap_id`.
    kBadState,  // Workgroup::load() was given waves that this dispatch cannot have.
  };

  ShaderError(Kind kind, uint64_t pc, const std::string& message)
      : std::runtime_error(message), kind(kind), pc(pc) {}

  Kind kind;
  uint64_t pc;
  uint32_t trap_id = 0;
  std::optional<MemoryFault> fault;
};

// What waves reach outside their compute unit, apart from memory. Called from any thread.
class Chip {
 public:
  virtual ~Chip() = default;

  virtual void interrupt(uint32_t data) = 0;  // s_sendmsg MSG_INTERRUPT, with M0.
  virtual uint32_t doorbell_index() const = 0;
  virtual uint64_t clock() const = 0;         // The real-time counter, which timestamps use too.
  virtual uint64_t shader_clock() const = 0;  // Cycles of the advertised engine clock.
  // Whether the queue may use global wave sync, whose state the core keeps.
  virtual bool has_gws() const = 0;
};

// A workgroup between two time slices. It points to its LDS and waves and does not own them.
struct WorkgroupState {
  Placement placement;
  std::span<const std::byte> lds;       // Dispatch::lds_bytes, rounded up to the target's granule.
  std::vector<const WaveState*> waves;  // Those that have not ended, in the order of their index.
};

// The counters of global wave sync (GWS), which last from one dispatch to the next. Any values are
// safe to load.
struct GwsResource {
  uint64_t round = 1;  // A waiting wave's ticket is the round in which it arrived.
  uint32_t counter = 0;
  uint32_t padding = 0;
};
using GwsState = std::array<GwsResource, KFDKIT_GWS_RESOURCES>;

// Registers and LDS for one resident workgroup, reused for one after another.
// One thread uses it at a time. start(), load() and run() throw ShaderError.
class Workgroup {
 public:
  enum class Progress {
    kFinished,
    kRunning,   // The time slice ended.
    kWatching,  // It ended early, because waves that seem to work also keep rereading a flag.
    kPolling,   // Some waves seem to spin on memory or a clock, and the others wait.
    kWaiting,   // Every wave sleeps, or waits for another workgroup.
  };

  virtual ~Workgroup() = default;

  // `dispatch` must outlive the workgroup's run.
  virtual void start(const Dispatch& dispatch, const Placement& placement) = 0;
  // Runs the waves for a bounded time, in the order of a millisecond, whatever their code does.
  virtual Progress run() = 0;

  // The state between two calls of run(). What it points to lasts until the next call of any other
  // member. No workgroup of the same core may be running.
  virtual WorkgroupState save() = 0;
  // In place of start(): continues from a copy of `state`, which is untrusted and may come from
  // another core. It reads only the vector registers that `dispatch` allocates.
  virtual void load(const Dispatch& dispatch, const WorkgroupState& state) = 0;
};

// The shader cores as one queue sees them. It keeps that queue's decoded code.
class Core {
 public:
  virtual ~Core() = default;

  // Call before each dispatch, while no workgroup runs. Code is decoded once, but after this call
  // it is compared with memory again before it runs, so no cache flush is ever needed.
  virtual void begin_dispatch() = 0;
  // Thread-safe. Workgroups of one dispatch may run on several threads at once.
  virtual std::unique_ptr<Workgroup> make_workgroup() = 0;

  // Call these while no workgroup runs.
  virtual GwsState save_gws() = 0;
  virtual void load_gws(const GwsState& state) = 0;
};

// Builds the tables that all cores share, so that processes forked later need not.
void prepare_cores();

// Throws std::invalid_argument for a target that no core implements.
std::unique_ptr<Core> make_core(uint32_t gfx_target_version, AddressSpace& memory, Chip& chip);

}  // namespace kfdkit::isa
