// SPDX-License-Identifier: MIT
//
// The DS instructions that reach the local data share (LDS), or the counters of global wave sync.
#pragma once

#include "engine/isa/lower/data_format.h"

namespace kfdkit::isa {

struct LdsLoad {
  DataFormat format;
};
struct LdsStore {
  DataFormat format;
};
struct LdsAtomic {
  enum Result : bool { kDiscards, kReturns };  // The old value.

  Op op;
  Result result = kDiscards;
};

// The rule for an instruction that makes two accesses, each with an 8-bit offset of its own.
struct LdsPair {
  ir::Access::Kind kind;  // An atomic is an exchange.
  uint8_t bytes;
  u32 stride;  // The offsets count in units of this many bytes.
};

// The rule for ds_append and ds_consume, which move a counter by the number of active lanes and
// give all those lanes its old value.
struct LdsCounter {
  Op op;
};

struct GlobalWaveSync {
  ir::GlobalSync::Request request;
};

void lower(const LdsLoad& rule, Builder& b, const Instruction& in);
void lower(const LdsStore& rule, Builder& b, const Instruction& in);
void lower(const LdsAtomic& rule, Builder& b, const Instruction& in);
void lower(const LdsPair& rule, Builder& b, const Instruction& in);
void lower(const LdsCounter& rule, Builder& b, const Instruction& in);
void lower(const GlobalWaveSync& rule, Builder& b, const Instruction& in);

// The "addtid" instructions, which use the address below.
void lower_load_by_lane(Builder& b, const Instruction& in);
void lower_store_by_lane(Builder& b, const Instruction& in);

// An LDS address at which each lane has its own dword, counted from M0.
ir::LdsAddress lds_address_by_lane(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
