// SPDX-License-Identifier: MIT
//
// Collects the steps of a block, and says where in a Wave each IR value lies.
#pragma once

#include <forward_list>
#include <vector>

#include "engine/isa/interpreter/host/handlers.h"

namespace kfdkit::isa {

struct Steps {
  std::vector<Step> list;
  std::forward_list<ir::Node> kept_nodes;  // What Step::kept_node points to.
};

class StepWriter {
 public:
  StepWriter(const HostHandlers& host, unsigned lanes) : host_(host), lanes_(lanes) {}

  const HostHandlers& host() const { return host_; }

  // The steps that follow belong to the instruction that begins at this word of the block.
  void begin_instruction(unsigned word, u64 address);
  u64 instruction_address() const { return address_; }

  // Adds a step, which runs with the host's floating-point unit in this rounding mode.
  void emit(Step step, ir::Rounding rounding = ir::Rounding::kNearestEven);
  // Returns a copy of the node for Step::kept_node. Other nodes are dropped, to save memory.
  const ir::Node* keep(const ir::Node& node);
  Steps finish();

  // A uniform value as a source. An absent one reads as zero.
  static Scalar scalar(const ir::Value& value);
  // The first register of a uniform result.
  static unsigned sgpr(const ir::Value& value);
  // The first row of a vector value.
  static unsigned row(const ir::Value& value);
  // The lanes of a vector result that may be written although they are inactive.
  static u64 forced_lanes(const ir::Value& result);

  // The next two are for the step that is emitted next, and no later one.

  // The first row of any source. For a uniform one, this emits steps that fill spare rows with it.
  // An absent one reads as zero.
  unsigned source_rows(const ir::Value& value);
  // Spare rows, such as for a result that is not wanted.
  unsigned spare_rows(unsigned count);

 private:
  void append(Step step);
  void set_rounding(ir::Rounding rounding);

  const HostHandlers& host_;
  const unsigned lanes_;
  Steps steps_;
  unsigned word_ = 0;
  u64 address_ = 0;
  unsigned next_spare_row_ = row::kOperands;
  ir::Rounding rounding_ = ir::Rounding::kNearestEven;  // After the last step.
};

}  // namespace kfdkit::isa
