#include "executor/passes/distribution.h"

#include <algorithm>
#include <set>

#include "framework/base/error.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

// How an operator may be given one rank's examples. All inputs that it does not list are batches.
struct ShareRule {
  std::set<size_t> never_batches = {};
  std::set<size_t> maybe_batches = {};
  // Whether an output that has no row for each example is a sum or a mean over them.
  bool adds_up = false;
  // Whether its inputs meet by NumPy's broadcasting.
  bool broadcasts = false;
};

std::map<std::string, ShareRule> MakeShareRules() {
  std::map<std::string, ShareRule> rules;
  const auto add = [&](std::initializer_list<const char*> types, const ShareRule& rule) {
    for (const char* type : types) rules[type] = rule;
  };
  for (const char* type :
       {"abs", "concat", "cvm", "dropout", "exp", "fm_interaction", "log", "neg", "pool2d",
        "reduce_max", "relu", "sequence_pool", "sigmoid", "softmax", "sqrt", "square", "tanh"}) {
    rules[type] = {};
    rules[StrCat(type, "_grad")] = {};
  }
  add({"assign", "check_finite", "fill_like", "flatten", "reshape", "reshape_like", "scale",
       "sequence_stack", "split", "sum"},
      {});
  add({"ffm_interaction", "ffm_interaction_grad", "pairwise_dots", "pairwise_dots_grad",
       "sequence_expand", "sequence_hash"},
      {});
  add({"add", "broadcast_like", "div", "equal", "less", "max", "min", "mul", "sub"},
      {.maybe_batches = {0, 1}, .broadcasts = true});
  add({"reduce_like"}, {.maybe_batches = {1}, .adds_up = true, .broadcasts = true});
  add({"log_loss", "reduce_mean", "reduce_sum", "softmax_cross_entropy", "squared_loss"},
      {.adds_up = true});
  add({"reduce_mean_grad", "reduce_sum_grad"}, {.maybe_batches = {1}});
  add({"log_loss_grad", "softmax_cross_entropy_grad", "squared_loss_grad"}, {.maybe_batches = {2}});
  add({"ctr_lookup", "ctr_lookup_grad", "lookup_sparse_table", "lookup_sparse_table_grad",
       "lookup_table"},
      {.never_batches = {0}});
  add({"clip_by_norm", "conv2d", "fused_fc"}, {.never_batches = {1, 2}});
  add({"conv2d_grad"}, {.never_batches = {1}, .adds_up = true});
  add({"standardize_columns", "standardize_rows"}, {.never_batches = {1, 2, 3, 4, 5}});
  add({"standardize_columns_grad", "standardize_rows_grad"},
      {.never_batches = {1, 3, 4}, .adds_up = true});
  add({"matmul"}, {.maybe_batches = {1}, .adds_up = true});
  return rules;
}

// Only the first axis of a batch may vary, so an output's shape shows where its examples went.
bool IsBatch(const VarMeta& meta) {
  return meta.kind == VarKind::kTensor && meta.shape.rank() > 0 && meta.shape[0] == kUnknown &&
         std::ranges::count(meta.shape.dims(), kUnknown) == 1;
}

bool TreatsKeysApart(const OpDesc& op) {
  return op.type == "sum" || op.type == "ctr_push" || op.type == "shrink" || op.type == "end_day" ||
         Optimizers().Has(op.type);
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
    // Its inputs may be any pieces, and every rank gets the norm of them all.
    if (op.type == "global_norm") return;
    // Its kernel adds up the rows of all ranks.
    Require(!op.type.starts_with("standardize_columns") || IsShared(op.inputs[0]),
            "it needs the rows of a batch, and each would have all of its input");
    if (Reads(op, Spread::kByExample)) {
      VisitOnExamples(op);
    } else if (Reads(op, Spread::kByKey)) {
      const bool all_by_key = std::ranges::all_of(
          op.inputs, [&](const std::string& name) { return spreads_.at(name) == Spread::kByKey; });
      Require(op.type == "clip_by_norm" || (all_by_key && TreatsKeysApart(op)),
              "each has only some of a table's keys");
    }
  }

  void VisitOnExamples(const OpDesc& op) {
    Require(op.type != "lookup_table_grad", "the dense parameter ", Quoted{op.inputs[0]},
            " would have a sparse gradient; make it a table, and use lookup_sparse_table");
    const ShareRule rule = RuleFor(op);
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const std::string& name = op.inputs[i];
      if (name.empty() || rule.maybe_batches.contains(i)) continue;
      const bool batch = IsShared(name);
      Require(batch != rule.never_batches.contains(i), Quoted{name},
              batch ? " is a batch, of which each would have only a part"
                    : " is not a batch, and so cannot be divided like the other inputs");
    }
    Require(KeepsExamplesApart(op, rule), "it mixes the examples of a batch");
    for (const std::string& name : op.outputs) {
      if (name.empty() || spreads_.at(name) == Spread::kByKey) continue;
      const VarMeta& meta = graph_->Var(name).meta;
      Require(IsBatch(meta) || (rule.adds_up && meta.shape.elements() != kUnknown),
              "it mixes the examples of a batch, into ", Quoted{name}, " of shape ", meta.shape);
      spreads_[name] = IsBatch(meta) ? Spread::kByExample : Spread::kAddend;
    }
  }

  ShareRule RuleFor(const OpDesc& op) const {
    if (const auto found = rules_.find(op.type); found != rules_.end()) return found->second;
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

  // As far as the shapes of its outputs cannot tell.
  bool KeepsExamplesApart(const OpDesc& op, const ShareRule& rule) const {
    if (MakerOf(op).keeps_examples_apart()) return true;
    const Shape& first = ShapeOf(op.inputs[0]);
    if (rule.broadcasts) return LinesUp(op.inputs[0], op.inputs[1]);
    if (op.type == "matmul") {
      const bool contracts = op.attrs.Get<bool>("transpose_x");
      return IsShared(op.inputs[1]) ? contracts && !op.attrs.Get<bool>("transpose_y") : !contracts;
    }
    if (op.type == "concat" || op.type == "concat_grad" || op.type == "split") {
      return first.Axis(op.attrs.Get<int64_t>("axis")) != 0;
    }
    const bool along_last_axis =
        op.type == "softmax" || op.type == "softmax_grad" || op.type.starts_with("cvm");
    return !along_last_axis || first.rank() > 1;
  }

  // Whether broadcasting puts examples only against the same examples, or against nothing.
  bool LinesUp(const std::string& a, const std::string& b) const {
    const int rank = std::max(ShapeOf(a).rank(), ShapeOf(b).rank());
    const auto fits = [&](const std::string& name) {
      const Shape& shape = ShapeOf(name);
      return IsShared(name) ? shape.rank() == rank : shape.rank() < rank || shape[0] == 1;
    };
    return fits(a) && fits(b);
  }

  bool Reads(const OpDesc& op, Spread spread) const {
    return std::ranges::any_of(
        op.inputs, [&](const std::string& name) { return spreads_.at(name) == spread; });
  }
  bool IsShared(const std::string& name) const { return spreads_.at(name) == Spread::kByExample; }
  const Shape& ShapeOf(const std::string& name) const { return graph_->Var(name).meta.shape; }

  const Graph* graph_;
  std::map<std::string, ShareRule> rules_ = MakeShareRules();
  Spreads spreads_;
};

}  // namespace

Spreads FindSpreads(const Graph& graph) { return SpreadFinder(graph).Run(); }

}  // namespace hedgerow
