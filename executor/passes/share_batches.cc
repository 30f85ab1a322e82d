#include <algorithm>

#include "executor/passes/distribution.h"
#include "executor/passes/rewrite.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

bool IsDivided(Spread spread) { return spread == Spread::kByExample || spread == Spread::kByKey; }

// Adds one rank's form of an operator, which its maker may declare with OnRanks.
class RankForm : public GraphBuilder<ShareBuilder> {
 public:
  RankForm(Graph& graph, OpDesc op, const Sharing& sharing, const Spreads& spreads)
      : GraphBuilder(graph, std::move(op)), sharing_(&sharing), spreads_(&spreads) {}

  void Add() {
    const auto expand = MakerOf(op()).on_ranks();
    const auto is_divided = [&](const std::string& name) { return IsDivided(name); };
    if (expand != nullptr && std::ranges::any_of(op().inputs, is_divided)) return expand(*this);
    graph().Add(op());
  }

  const OpDesc& op() const override { return source(); }
  int ranks() const override { return sharing_->ranks; }
  bool scoring() const override { return sharing_->scoring; }
  bool IsDivided(const std::string& name) const override {
    const auto found = spreads_->find(name);
    return found != spreads_->end() && hedgerow::IsDivided(found->second);
  }

  // An operator of another type is added in its own form for ranks.
  void AddOp(std::string type, std::vector<std::string> inputs, std::vector<std::string> outputs,
             const Attributes& attrs) override {
    OpDesc added = StandIn(op(), std::move(type), std::move(inputs), std::move(outputs), attrs);
    if (added.type == op().type) return graph().Add(std::move(added));
    if (MakerOf(added).uses_exchange()) added.place = sharing_->home;
    RankForm(graph(), std::move(added), *sharing_, *spreads_).Add();
  }

 private:
  const Sharing* sharing_;
  const Spreads* spreads_;
};

class BatchSharer {
 public:
  BatchSharer(const Sharing& sharing, Graph& graph)
      : sharing_(sharing), graph_(&graph), spreads_(FindSpreads(graph)) {}

  void Run(const std::vector<std::string>& fetches) {
    for (const std::string& name : fetches) {
      const bool own_examples = sharing_.fed_shares && spreads_.at(name) == Spread::kByExample;
      Require(graph_->Producer(name) == nullptr || !IsDivided(spreads_.at(name)) || own_examples,
              "--fetch: each rank has only a part of ", Quoted{name}, "; fetch it in a run on one");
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
    RankForm(*graph_, std::move(op), sharing_, spreads_).Add();
  }

  // Sums lie between gradients and their updates. Running them on the addends, before the ranks add
  // those up, lets one exchange serve all gradients.
  bool PassesAddends(const OpDesc& op) const {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (!addends_.contains(op.inputs[i]) && !MakerOf(op).input(i).shape_only) return false;
    }
    return HasTrait(op, OpTrait::kAddsInputs);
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
    OpDesc exchange = StandIn(*graph_->Producer(addends[0]), "all_reduce", addends, totals);
    exchange.place = sharing_.home;
    graph_->Add(std::move(exchange));
  }

  std::string LocalName(const std::string& name, const OpDesc& reader) {
    if (const auto addend = addends_.find(name); addend != addends_.end()) return addend->second;
    if (sharing_.fed_shares || name.empty() || graph_->Var(name).role != Role::kFeed) return name;
    std::string& share = shares_[name];
    if (share.empty()) {
      if (first_feed_.empty()) first_feed_ = name;
      share = graph_->NewName(name + "@share");
      spreads_[share] = Spread::kByExample;
      OpDesc take = StandIn(reader, "take_share", {name, first_feed_}, {share});
      // Feeds arrive on the host, and only the share need leave it.
      take.place = Device::kCpu;
      graph_->Add(std::move(take));
    }
    return share;
  }

  Sharing sharing_;
  Graph* graph_;
  Spreads spreads_;
  std::map<std::string, int> reads_left_;
  // This rank's addend of each variable that the ranks have yet to add up.
  std::map<std::string, std::string> addends_;
  // This rank's share of each feed.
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
