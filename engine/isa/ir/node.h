// SPDX-License-Identifier: MIT
//
// The intermediate representation (IR) between lowering and the back ends.
//
// Lowering turns each machine instruction into a few nodes, and makes explicit all that the
// encoding, the target and the MODE register add to it. So a back end knows nothing of those three,
// and lowering knows nothing of the host. Nodes run in order, and each reads all its operands
// before it writes a result. verify.h checks the kind and size of each operand.
#pragma once

#include "engine/isa/ir/access.h"
#include "engine/isa/ir/image.h"
#include "engine/isa/ops/matrix.h"

namespace kfdkit::isa::ir {

// Arithmetic

// In the order of the MODE register's values.
enum class Rounding : uint8_t { kNearestEven, kUp, kDown, kTowardsZero };

// Applies an operation: once in the scalar unit, or else once for each active lane.
struct Compute {
  Op op;
  Value result = {};
  // One for each argument of the lane function, and none for a LaneNumber. In the vector unit a
  // number may be uniform or not. A LaneBit is SCC in the scalar unit, and else a lane mask.
  std::array<Value, kMaxArguments> sources = {};
  // Where the operation's flag goes, if it has one: SCC in the scalar unit, and else a lane mask,
  // whose bits for inactive lanes become zero.
  Value flag = {};
  bool inverts_flag = false;  // Only in the vector unit.
  Rounding rounding = Rounding::kNearestEven;

  bool is_scalar() const { return result.is_uniform() || flag.kind == Value::Kind::kScc; }
};

// result = a * b + c on matrices that are spread over all 64 lanes. It ignores EXEC.
struct MatrixMultiplyAdd {
  MatrixShape shape;
  MatrixBroadcast broadcast;
  Value result;
  Value a;
  Value b;
  Value c;  // If it is uniform, every element of the matrix has this value.
};

// Moves between lanes

// Each active lane reads `source` in a lane that is known when the code is lowered. It gets zero if
// there is no such lane, or if that lane is inactive and not `reads_inactive`.
struct Shuffle {
  static constexpr int8_t kNoLane = -1;

  Value result;
  Value source;
  std::array<int8_t, kLanes> source_lanes;
  bool reads_inactive = false;
  Value served = {};  // Gets the mask of the active lanes that found a value. May be absent.
};

// In the rest of these, a lane number is taken modulo the size of the wave.

// Each active lane reads `source` in the lane that its value of `lane` names.
struct Gather {
  enum class IfInactive : uint8_t { kGetZero, kKeepResult, kReadAnyway };

  Value result;
  Value source;
  Value lane;
  IfInactive if_inactive = IfInactive::kGetZero;  // For a lane that names an inactive one.
};

// Each active lane sends `source` to the lane that its value of `lane` names. If several send to
// one lane, the highest wins. An active lane to which nothing is sent gets zero.
struct Scatter {
  Value result;
  Value source;
  Value lane;
};

// These two ignore EXEC. `lane` is uniform.
struct ReadLane {
  Value result;
  Value source;
  Value lane = {};  // If absent, the first active lane.
};
struct WriteLane {
  Value result;
  Value source;
  Value lane;
};

// Moves between registers

// These two reach the register whose operand code is first + offset, where `offset` is uniform.
// Past the wave's last register, a read gives s0 or v0 and a write is dropped. That is no error,
// because a compiler may index an array before it has tested the index. A vector read copies the
// inactive lanes too.
struct ReadIndexed {
  Value result;
  uint16_t first;
  Value offset;
};
struct WriteIndexed {
  Value source;
  uint16_t first;
  Value offset;
};

// Copies one VGPR to another, whatever EXEC is.
struct CopyAllLanes {
  Value result;
  Value source;
};

// The state of the wave and of the GPU

struct ReadState {
  enum class What : uint8_t {
    // 32 bits, in the layout of the hardware register of the same name.
    kMode,
    kStatus,
    kHardwareId,
    kHardwareId1,
    kLdsAllocation,
    kMemoryBases,
    // 32 bits.
    kDoorbellIndex,
    // 64 bits.
    kShaderClock,
    kRealTimeClock,
    kQueueScratchBase,
  };

  What what;
  Value result;
};

struct WriteMode {
  Value source;
};

// Control flow and synchronisation

struct Branch {
  enum class If : uint8_t { kAlways, kSccClear, kSccSet, kMaskEmpty, kMaskNotEmpty };

  Value target;  // Uniform, 64 bits, of which the low two are ignored. Constant unless kAlways.
  If condition = If::kAlways;
  Value mask = {};  // The lane mask that the last two conditions test.
};

// The wave stops running, for a while or for good.
struct Suspend {
  enum class Reason : uint8_t { kEnd, kBarrier, kSleep };

  Reason reason;
};

struct Trap {
  u32 id;
};

struct SendInterrupt {
  Value data;
};

// No access moves across this node.
struct Fence {};

// The program may have changed its own code.
struct InvalidateCode {};

// A request to global wave sync (GWS), whose counters serve the waves of a queue as barriers or
// semaphores. If the wave has to wait, it sleeps, and later runs the same instruction again.
struct GlobalSync {
  enum class Request : uint8_t {
    kInitialize,
    kBarrier,
    kAcquire,
    kRelease,
    kReleaseMany,
    kReleaseAll,
  };

  Request request;
  Value resource;  // Uniform: the number of the counter.
  Value argument;  // Uniform.
};

using Node = std::variant<Compute, Access, MatrixMultiplyAdd, ConvertElement, ReadImageAddress,
                          ReadImageSize, FindTap, AddTap, Shuffle, Gather, Scatter, ReadLane,
                          WriteLane, ReadIndexed, WriteIndexed, CopyAllLanes, ReadState, WriteMode,
                          Branch, Suspend, Trap, SendInterrupt, Fence, InvalidateCode, GlobalSync>;

// Whether the node can change where the wave goes on, whether it runs, or how the following code
// must be lowered. Such a node is always the last of its block.
inline bool ends_block(const Node& node) {
  return std::holds_alternative<Branch>(node) || std::holds_alternative<Suspend>(node) ||
         std::holds_alternative<Trap>(node) || std::holds_alternative<WriteMode>(node) ||
         std::holds_alternative<InvalidateCode>(node) || std::holds_alternative<GlobalSync>(node);
}

}  // namespace kfdkit::isa::ir
