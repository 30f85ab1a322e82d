#include <algorithm>

#include "executor/passes/distribution.h"
#include "executor/passes/rewrite.h"
#include "framework/base/error.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

bool TakesMean(const OpDesc& op) {
  // Such an operator has promised sums, whatever its attributes are called.
  if (MakerOf(op).keeps_examples_apart()) return false;
  const AttrValue* reduction = op.attrs.Find("reduction");
  return op.type.starts_with("reduce_mean") ||
         (reduction != nullptr && *reduction == AttrValue("mean"));
}

class BatchSharer {
 public:
  BatchSharer(const Sharing& sharing, Graph& graph)
      : sharing_(sharing), graph_(&graph), spreads_(FindSpreads(graph)) {}

  void Run(const std::vector<std::string>& fetches) {
    for (const std::string& name : fetches) {
      const bool own_examples = sharing_.fed_shares && spreads_.at(name) == Spread::kByExample;
      Require(graph_->Producer(name) == nullptr || !IsDivided(name) || own_examples,
              "--fetch: each rank has only ", "a part of ", Quoted{name},
              "; fetch it in a run on one");
      ++reads_left_[name];
    }
    std::vector<OpDesc> ops = graph_->TakeOps();
    for (const OpDesc& op : ops) {
      for (const std::string& name : op.inputs) ++reads_left_[name];
    }
    for (const OpDesc& op : ops) {
      Rewrite(op);
      for (const std::string& name : op.inputs) --reads_left_[name];
    }
    AddUp();
  }

 private:
  void Rewrite(const OpDesc& original) {
    const bool passes_addends = PassesAddends(original);
    for (size_t i = 0; i < original.inputs.size() && !passes_addends; ++i) {
      if (addends_.contains(original.inputs[i]) && !MakerOf(original).input(i).shape_only) AddUp();
    }
    OpDesc op = original;
    for (std::string& name : op.inputs) name = LocalName(name, op);
    for (std::string& name : op.outputs) {
      if (name.empty() || (!passes_addends && spreads_.at(name) != Spread::kAddend)) continue;
      std::string& addend = addends_[name];
      addend = graph_->NewName(name + "@addend");
      name = addend;
    }
    if (std::ranges::none_of(original.inputs,
                             [&](const std::string& name) { return IsDivided(name); })) {
      graph_->Add(std::move(op));
    } else {
      AddDivided(original, std::move(op));
    }
  }

  // `op` is `original` under this rank's names.
  void AddDivided(const OpDesc& original, OpDesc op) {
    if (!sharing_.scoring && (op.type == "dropout" || op.type == "dropout_grad")) {
      Attributes attrs = op.attrs.Only({"rate"});
      attrs.Set("mask", op.type == "dropout" ? op.outputs[0] : op.inputs[0]);
      AddAtHome(StandIn(op, "dropout_share", {op.inputs.back()}, op.outputs, attrs));
    } else if (op.type == "global_norm") {
      std::vector<std::string> pieces;
      std::vector<std::string> whole;
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        (IsDivided(original.inputs[i]) ? pieces : whole).push_back(op.inputs[i]);
      }
      AddNorm(op, pieces, whole, op.outputs[0]);
    } else if (Optimizers().Has(op.type) && op.attrs.Find("clip_norm") != nullptr) {
      AddClippedUpdate(op);
    } else if (TakesMean(op)) {
      AddMean(original, std::move(op));
    } else {
      graph_->Add(std::move(op));
    }
  }

  // A mean divides by the number or the weights of only this rank's rows, and so does its gradient.
  void AddMean(const OpDesc& original, OpDesc op) {
    const bool backward = op.type.ends_with("_grad");
    // A loss has scores and labels before that, and then may have weights.
    const size_t gradient = op.type.starts_with("reduce_mean") ? 1 : 2;
    const size_t weights = backward ? gradient + 1 : gradient;
    const auto weigh = [&](const std::string& from, const std::string& to) {
      const std::string given = weights < op.inputs.size() ? op.inputs[weights] : "";
      AddAtHome(StandIn(op, "weigh_share", {from, op.inputs[0], given}, {to}));
    };
    if (backward && !IsDivided(original.inputs[gradient])) {
      const std::string weighed = graph_->NewName(op.inputs[gradient]);
      weigh(op.inputs[gradient], weighed);
      op.inputs[gradient] = weighed;
    } else if (spreads_.at(original.outputs[0]) == Spread::kAddend) {
      const std::string weighed = std::exchange(op.outputs[0], graph_->NewName(op.outputs[0]));
      graph_->Add(op);
      return weigh(op.outputs[0], weighed);
    }
    graph_->Add(std::move(op));
  }

  // The norm of all ranks' `pieces` and of one copy of `whole`.
  void AddNorm(const OpDesc& near, const std::vector<std::string>& pieces,
               std::vector<std::string> whole, const std::string& norm) {
    const std::string own = graph_->NewName(norm + "@own");
    graph_->Add(StandIn(near, "global_norm", pieces, {own}));
    whole.push_back(graph_->NewName(norm + "@each"));
    AddAtHome(
        StandIn(near, "all_gather", {own}, {whole.back()}, {{"ranks", int64_t{sharing_.ranks}}}));
    graph_->Add(StandIn(near, "global_norm", whole, {norm}));
  }

  // The optimizer itself would see the norm of only this rank's keys.
  void AddClippedUpdate(const OpDesc& clipping) {
    const std::string& gradient = clipping.inputs[1];
    const std::string norm = graph_->NewName(gradient + "@norm");
    AddNorm(clipping, {gradient}, {}, norm);
    OpDesc update = clipping;
    update.inputs[1] = graph_->NewName(gradient);
    graph_->Add(StandIn(clipping, "clip_by_norm", {gradient, norm}, {update.inputs[1]},
                        {{"max_norm", clipping.attrs.Get<double>("clip_norm")}}));
    update.attrs = {};
    for (const auto& [name, value] : clipping.attrs.list()) {
      if (name != "clip_norm") update.attrs.Set(name, value);
    }
    graph_->Add(std::move(update));
  }

  // These are linear, and lie between gradients and their updates. Running them on the addends lets
  // one exchange serve all gradients.
  bool PassesAddends(const OpDesc& op) const {
    const auto pending = [&](const std::string& name) { return addends_.contains(name); };
    if (op.type == "reshape_like") return pending(op.inputs[0]);
    return op.type == "sum" && std::ranges::all_of(op.inputs, pending);
  }

  // Gives the totals of all addends that are still needed, under their names in the program.
  void AddUp() {
    std::vector<std::string> addends;
    std::vector<std::string> totals;
    for (const auto& [total, addend] : std::exchange(addends_, {})) {
      if (reads_left_[total] == 0) continue;
      addends.push_back(addend);
      totals.push_back(total);
    }
    if (addends.empty()) return;
    AddAtHome(StandIn(*graph_->Producer(addends[0]), "all_reduce", addends, totals));
  }

  std::string LocalName(const std::string& name, const OpDesc& reader) {
    if (const auto addend = addends_.find(name); addend != addends_.end()) return addend->second;
    if (sharing_.fed_shares || name.empty() || graph_->Var(name).role != Role::kFeed) return name;
    std::string& share = shares_[name];
    if (share.empty()) {
      if (first_feed_.empty()) first_feed_ = name;
      share = graph_->NewName(name + "@share");
      OpDesc take = StandIn(reader, "take_share", {name, first_feed_}, {share});
      // Feeds arrive on the host, and only the share need leave it.
      take.place = Device::kCpu;
      graph_->Add(std::move(take));
    }
    return share;
  }

  void AddAtHome(OpDesc op) {
    op.place = sharing_.home;
    graph_->Add(std::move(op));
  }

  bool IsDivided(const std::string& name) const {
    return spreads_.at(name) == Spread::kByExample || spreads_.at(name) == Spread::kByKey;
  }

  Sharing sharing_;
  Graph* graph_;
  Spreads spreads_;
  std::map<std::string, int> reads_left_;
  // What stands for each variable whose total has yet to be made, and for each feed.
  std::map<std::string, std::string> addends_;
  std::map<std::string, std::string> shares_;
  std::string first_feed_;
};

}  // namespace

void ShareBatches(const std::vector<std::string>& fetches, const Sharing& sharing, Graph& graph) {
  BatchSharer(sharing, graph).Run(fetches);
}

void RequireStateAtHome(Device home, const Graph& graph) {
  for (const OpDesc& op : graph.ops()) {
    for (const std::string& name : op.inputs) {
      if (name.empty() || graph.Var(name).role != Role::kState) continue;
      const GraphVar& var = graph.Var(name);
      const bool constant = var.is_static() && var.meta.kind == VarKind::kTensor;
      Require(constant || var.place == home, var.Context(), ": its place is ",
              NameOf(var.place.value_or(Device::kCpu)), ", but several ranks can train only what ",
              "each keeps in its own place, ", NameOf(home));
    }
  }
}

}  // namespace hedgerow
