#include <algorithm>

#include "executor/passes/distribution.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Only the first axis of a batch may vary, so an output's shape shows where its examples went.
bool IsBatch(const VarMeta& meta) {
  return meta.kind == VarKind::kTensor && meta.shape.rank() > 0 && meta.shape[0] == kUnknown &&
         std::ranges::count(meta.shape.dims(), kUnknown) == 1;
}

class SpreadFinder {
 public:
  explicit SpreadFinder(const Graph& graph) : graph_(&graph) {}

  Spreads Run() {
    spreads_[""] = Spread::kWhole;
    for (const auto& [name, var] : graph_->vars()) {
      spreads_[name] = var.role == Role::kFeed             ? Spread::kByExample
                       : var.meta.kind == VarKind::kTensor ? Spread::kWhole
                                                           : Spread::kByKey;
    }
    for (const OpDesc& op : graph_->ops()) {
      for (const std::string& name : op.inputs) RequireBatchIfFed(name);
      WithContext(op.Context() + ": several ranks cannot share its work", [&] { Visit(op); });
    }
    return std::move(spreads_);
  }

 private:
  void RequireBatchIfFed(const std::string& name) const {
    if (name.empty()) return;
    const GraphVar& var = graph_->Var(name);
    Require(var.role != Role::kFeed || IsBatch(var.meta), var.Context(),
            ": several ranks can share only a feed that is a batch: a dense tensor whose first "
            "extent, and no other, is -1; this is ",
            var.meta.kind, " of shape ", var.meta.shape);
  }

  void Visit(const OpDesc& op) {
    if (HasTrait(op, OpTrait::kJoinsShares)) return;
    // Such a kernel adds up the rows of all ranks, which would count a whole input several times.
    Require(!MakerOf(op).uses_exchange() || (!op.inputs.empty() && IsShared(op.inputs[0])),
            "it needs the rows of a batch, and each would have all of its input");
    if (Reads(op, Spread::kByExample)) {
      VisitOnExamples(op);
    } else if (Reads(op, Spread::kByKey)) {
      Require(KeepsKeysApart(op), "each has only some of a table's keys");
    }
  }

  // Every input must be divided by key, but for those that the operator always takes whole.
  bool KeepsKeysApart(const OpDesc& op) const {
    const ShareRule rule = MakerOf(op).share_rule().value_or(ShareRule());
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (spreads_.at(op.inputs[i]) != Spread::kByKey && !rule.never_batches.contains(i))
        return false;
    }
    return HasTrait(op, OpTrait::kKeepsKeysApart);
  }

  void VisitOnExamples(const OpDesc& op) {
    const ShareRule rule = RuleFor(op);
    std::vector<SharedInput> inputs(op.inputs.size());
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const std::string& name = op.inputs[i];
      if (name.empty()) continue;
      const bool batch = IsShared(name);
      inputs[i] = {name, graph_->Var(name).meta.shape, batch};
      Require(rule.maybe_batches.contains(i) || batch != rule.never_batches.contains(i),
              Quoted{name},
              batch ? " is a batch, of which each would have only a part"
                    : " is not a batch, and so cannot be divided like the other inputs");
    }
    Require(rule.allows == nullptr || rule.allows(inputs, op.attrs),
            "it mixes the examples of a batch");
    for (const std::string& name : op.outputs) {
      if (name.empty() || spreads_.at(name) == Spread::kByKey) continue;
      const VarMeta& meta = graph_->Var(name).meta;
      Require(IsBatch(meta) || (rule.adds_up && meta.shape.elements() != kUnknown),
              "it mixes the examples of a batch, into ", Quoted{name}, " of shape ", meta.shape);
      spreads_[name] = IsBatch(meta) ? Spread::kByExample : Spread::kAddend;
    }
  }

  ShareRule RuleFor(const OpDesc& op) const {
    if (const std::optional<ShareRule>& rule = MakerOf(op).share_rule()) return *rule;
    Require(MakerOf(op).keeps_examples_apart(), "it is not known to treat each example by itself");
    ShareRule rule{.adds_up = true};
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      Require(!MakerOf(op).input(i).changed, "each would change ", Quoted{op.inputs[i]},
              " by its own examples");
      Require(spreads_.at(op.inputs[i]) != Spread::kByKey, "each has only some of a table's keys");
      rule.maybe_batches.insert(i);
    }
    return rule;
  }

  bool Reads(const OpDesc& op, Spread spread) const {
    return std::ranges::any_of(
        op.inputs, [&](const std::string& name) { return spreads_.at(name) == spread; });
  }
  bool IsShared(const std::string& name) const { return spreads_.at(name) == Spread::kByExample; }

  const Graph* graph_;
  Spreads spreads_;
};

}  // namespace

Spreads FindSpreads(const Graph& graph) { return SpreadFinder(graph).Run(); }

}  // namespace hedgerow
