// SPDX-License-Identifier: MIT
#include "engine/isa/lower/rules.h"

#include <unordered_map>

#include "engine/isa/lower/control.h"
#include "engine/isa/lower/cross_lane.h"
#include "engine/isa/lower/hardware_registers.h"
#include "engine/isa/lower/image.h"
#include "engine/isa/lower/indexing.h"
#include "engine/isa/lower/lds.h"
#include "engine/isa/lower/matrix.h"
#include "engine/isa/lower/scalar_alu.h"
#include "engine/isa/lower/scalar_memory.h"
#include "engine/isa/lower/vector_alu.h"
#include "engine/isa/lower/vector_memory.h"

namespace kfdkit::isa {
namespace {

// An instruction that is the only one of its kind has a function as its rule.
using Function = void (*)(Builder&, const Instruction&);
void lower(Function function, Builder& b, const Instruction& in) { function(b, in); }

using Rule = std::variant<Function, VectorAlu, ScalarAlu, UpdateExec, RelativeBranch, StopWave,
                          NoEffect, CacheControl, SetMode, ReadClock, VectorRelativeMove,
                          ScalarRelativeMove, PermuteWithin16, MatrixShape, VectorLoad, VectorStore,
                          VectorAtomic, FormattedLoad, FormattedStore, ImageLoad, ImageStore,
                          ImageAtomic, ImageSample, ScalarLoad, ScalarStore, ScalarAtomic, LdsLoad,
                          LdsStore, LdsAtomic, LdsPair, LdsCounter, GlobalWaveSync>;

struct NamedRule {
  std::string_view name;
  Rule rule;
};

std::span<const NamedRule> all_rules() {
  using enum Op;
  using enum OperandType;
  using enum VectorAlu::Flags;
  using enum ScalarAlu::Sources;
  using enum ScalarAlu::Order;
  using enum UpdateExec::Result;
  using enum DataFormat::Extension;
  using enum DataFormat::Place;
  using enum LdsAtomic::Result;
  using enum ScalarBase;
  using enum ir::Access::Kind;
  using Gradients = ImageAddressForm::Gradients;
  using If = ir::Branch::If;
  using Reason = ir::Suspend::Reason;
  using Request = ir::GlobalSync::Request;
  using What = ir::ReadState::What;

  static constexpr NamedRule kRules[] = {
#include "engine/isa/lower/rules.def"
  };
  return kRules;
}

using RuleIndex = std::unordered_map<std::string_view, const Rule*>;

const RuleIndex& rules_by_name() {
  static const RuleIndex by_name = [] {
    RuleIndex index;
    for (const auto& [name, rule] : all_rules())
      index[name] = &rule;
    return index;
  }();
  return by_name;
}

const Rule* find_rule(const Opcode& opcode) {
  const auto found = rules_by_name().find(opcode.common_name());
  return found != rules_by_name().end() ? found->second : nullptr;
}

}  // namespace

void prepare_rules() { rules_by_name(); }

bool is_implemented(const Opcode& opcode) { return find_rule(opcode) != nullptr; }

std::vector<std::string_view> implemented_names() {
  std::vector<std::string_view> names;
  for (const NamedRule& row : all_rules())
    names.push_back(row.name);
  return names;
}

void lower_instruction(Builder& builder, const Instruction& in) {
  const Rule* rule = find_rule(*in.opcode);
  if (!rule)
    refuse("not implemented");
  if (builder.mode().has(Mode::kSkipVector))
    refuse("VSKIP mode is not supported");
  std::visit([&](const auto& chosen) { lower(chosen, builder, in); }, *rule);
}

}  // namespace kfdkit::isa
