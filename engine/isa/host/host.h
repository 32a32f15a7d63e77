// SPDX-License-Identifier: MIT
//
// The steps that work on whole waves. Their sources are compiled once for each host path, into a
// namespace of that path's name. Every path gives the same bits.
#pragma once

#include <span>

#include "engine/isa/interpreter.h"
#include "engine/isa/wave.h"

namespace kfdkit::isa {

// One definition of a vector operation, for all its encodings and targets.
//
// `types` gives the results, a colon, and the sources:
//   b  32 bits      B  64 bits      I  signed 64 bits      f  f32      d  f64
//   c  a bit per lane, in a scalar pair: a comparison, a carry, or a selector
//   h  f16, which the kernel sees as f32       u, i  16 bits, which it sees extended to 32
//   r  f16 as it is                            p     two f16 as they are
struct VectorOperation {
  enum Flags : u32 {
    kSwapped = 1 << 0,        // The first two sources change places.
    kAccumulates = 1 << 1,    // The destination is the third source.
    kKeepsHighHalf = 1 << 2,  // A 16-bit result does not clear the other half.
    kFlushes = 1 << 3,        // No denormals, whatever the mode.
    kRawSources = 1 << 4,     // Denormal sources stay, whatever the mode.
    kOrders = 1 << 5,         // Outside IEEE mode a signalling NaN counts as a quiet one.
    kLiteralFactor = 1 << 6,  // The literal is the second source.
    kLiteralAddend = 1 << 7,  // The literal is the third source.
    kPacked = 1 << 8,         // Done on both halves of the operands. The name implies it.
    kMixed = 1 << 9,          // op_sel_hi makes a source f16.
    kHighHalf = 1 << 10,      // The result goes to the high half.
    kReadsVcc = 1 << 11,      // Its 'c' source is VCC in every encoding.
    kInverted = 1 << 12,      // A comparison with the opposite result.
    kWritesExec = 1 << 13,
    kPairs = 1 << 14,            // op_sel arranges the halves of the first two sources.
    kHalfDot = 1 << 15,          // Its parameter says whether the target flushes the f16 sources.
    kRoundsToInteger = 1 << 16,  // Its integer result is rounded as the mode rounds f32.
  };

  const char* names;  // With spaces between them.
  const char* types;
  Handler kernel;
  u32 flags = 0;
  Handler saturating = nullptr;  // For an integer operation with the clamp bit.
};

// Comparisons of one type. Swapping and inverting give the others.
struct Comparisons {
  Handler less;
  Handler equal;
  Handler less_or_equal = nullptr;  // These three are for floating point.
  Handler less_or_greater = nullptr;
  Handler unordered = nullptr;
};

// A step that takes one operand from Step::scalar[0], which saves spreading it over a row first.
struct ScalarForm {
  Handler plain;
  size_t source;
  size_t rows;
  Handler run;
};

// A 64-bit addition, which compilers spell as `low` and then `high`. In the joined step, src has
// both low halves and then both high ones, and the parameter is the row of the result's high half.
struct JoinedAdd {
  Handler low;
  Handler high;
  Handler joined;
};

// The steps around an operation: modifiers, sub-dword operands and modes.
struct VectorAlu {
  std::span<const VectorOperation> operations;
  std::span<const ScalarForm> scalar_forms;
  std::span<const JoinedAdd> joined_adds;
  Comparisons signed32, unsigned32, signed64, unsigned64, float32, float64;
  Handler never;
  Handler class16, class32, class64;

  Handler splat;  // scalar[0] to every lane
  Handler copy;
  Handler set_sign;                            // (x & ~parameter) ^ scalar[0].constant
  Handler extract_unsigned, extract_signed;    // parameter: field_parameter()
  Handler insert, insert_signed;               // src[0] into src[1] or zero, likewise
  Handler pack;                                // the low halves of two sources
  Handler widen, narrow;                       // parameter: whether narrowing saturates
  Handler flush16, flush32, flush64;           // denormals to zero
  Handler quiet32, quiet64;                    // signalling NaNs to quiet ones
  Handler scale32, scale64;                    // parameter: omod
  Handler clamp32, clamp64;                    // parameter: whether NaN becomes zero
  Handler saturate_unsigned, saturate_signed;  // to 16 bits
};

constexpr u32 field_parameter(Field field) { return field.shift | field.width << 8; }

// The lanes of an access that fall into one stretch of host memory. All of them are in bounds.
struct Reach {
  std::byte* base;
  const Row& offsets;
  u32 displacement;  // Added to each offset, modulo 2^32.
  u64 lanes;
  unsigned part = 0;  // Which row of the data is first.
};

// What a memory instruction does, apart from finding its addresses. Data comes from src[1] and
// src[2], and a result goes to dst.
struct Transfer {
  enum class Kind { kLoad, kStore, kAtomic };
  using Function = void (*)(Wave&, const Step&, const Reach&);

  Kind kind;
  u32 bytes;
  Function global;
  Function local;  // For LDS, which no other thread sees.
  // For a whole wave whose lanes follow each other in memory.
  void (*block)(Wave&, const Step&, std::byte*) = nullptr;
};

// The flags in the parameter of a buffer step, above its 12-bit offset.
inline constexpr u32 kBufferOffsetMask = 0xfff;
inline constexpr u32 kBufferHasOffset = 1 << 12;
inline constexpr u32 kBufferHasIndex = 1 << 13;
inline constexpr u32 kBufferNamesCheck = 1 << 14;   // The target has kBufferOobSelect.
inline constexpr u32 kBufferCountsBytes = 1 << 15;  // The target has kBufferSizeInBytes.
inline constexpr u32 kBufferConverts = 1 << 16;     // The instruction uses the descriptor's format.

// Each of these steps finds addresses from src[0], and hands them to Step::transfer.
struct VectorMemory {
  std::span<const Transfer> loads, stores;
  Handler lds;      // parameter: offset; scalar[0]: a further limit
  Handler flat;     // a 64-bit src[0]; parameter: offset; scalar[0]: the base of private memory
  Handler global;   // the same, without apertures
  Handler based;    // scalar[0] plus a 32-bit src[0]; parameter: offset
  Handler scratch;  // parameter: offset; scalar[0]: the base of private memory
  Handler buffer;   // scalar[0].index: descriptor; scalar[1]: offset; parameter: see above
  Handler element;  // the same, but the descriptor's format gives the size of the transfer
};

// D = A * B + C, for `blocks` independent products of a size x depth and a depth x size matrix.
struct MatrixShape {
  uint8_t size, depth, blocks;
  uint8_t cbsz : 3, blgp : 3;
};

// parameter: a MatrixShape; scalar[1].constant: abid. Without a row for C, src[2] is kUniformC and
// scalar[0] has its value.
struct MatrixUnit {
  static constexpr unsigned kUniformC = row::kCount;

  Handler f32, f16, bf16, i8, f64;
};

struct Host {
  const VectorAlu& alu;
  const VectorMemory& memory;
  const MatrixUnit& matrix;
};

#define KFDKIT_DECLARE_HOST_PATH(path) \
  namespace path {                     \
  const VectorAlu& vector_alu();       \
  const VectorMemory& vector_memory(); \
  const MatrixUnit& matrix_unit();     \
  }
KFDKIT_DECLARE_HOST_PATH(portable)
KFDKIT_DECLARE_HOST_PATH(avx2)
KFDKIT_DECLARE_HOST_PATH(avx512)
#undef KFDKIT_DECLARE_HOST_PATH

// Throws std::invalid_argument if this CPU cannot run the path.
Host find_host(HostPath path);

// Operations that are rare or do not vectorise. They are compiled once, and run lane by lane.
std::span<const VectorOperation> lanewise_operations();

}  // namespace kfdkit::isa
