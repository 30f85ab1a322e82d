#include "executor/passes/distribution.h"
#include "executor/passes/rewrite.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// What sort_by_owner and send_keys give for one unique_keys, whichever tables it serves.
struct KeyRoute {
  std::string sent;
  std::string keys;
  std::string occurrences;
  std::string index;
  std::string offsets;
  std::string order;
};

// Where rows with the keys of one pull came from, and so where their gradient goes.
struct RowOrigin {
  const KeyRoute* route;
  std::string owned;
};

class KeyRouter {
 public:
  KeyRouter(Device home, Graph& graph) : home_(home), graph_(&graph) {}

  void Run() {
    for (OpDesc& op : graph_->TakeOps()) {
      if (HasTrait(op, OpTrait::kPullsRows)) {
        PullFromOwners(op);
      } else if (MakerOf(op).internal()) {
        AddLocal(op);
      } else {
        Require(!HasTrait(op, OpTrait::kLookupGradient), op.Context(),
                ": on several ranks it needs a lookup of the same ids in the same table before it");
        for (std::string& name : op.inputs) name = AtOwners(name, op);
        graph_->Add(std::move(op));
      }
    }
  }

 private:
  const KeyRoute& RouteOf(const OpDesc& pull) {
    const std::string& keys = pull.inputs[1];
    const auto [found, is_new] = routes_.try_emplace(keys);
    KeyRoute& route = found->second;
    if (!is_new) return route;
    const auto name = [&](const char* part) { return graph_->NewName(keys + part); };
    route = {name("@sent"),  name("@owned"),   name("@occurrences"),
             name("@index"), name("@offsets"), name("@order")};
    const std::string requests = name("@requests");
    Add(pull, "sort_by_owner", {keys, pull.inputs[2]}, {requests, route.sent});
    Add(pull, "send_keys", {requests},
        {route.keys, route.occurrences, route.index, route.offsets, route.order});
    return route;
  }

  void PullFromOwners(const OpDesc& pull) {
    const KeyRoute& route = RouteOf(pull);
    OpDesc at_owner = pull;
    at_owner.inputs = {pull.inputs[0], route.keys, route.occurrences};
    at_owner.outputs = {graph_->NewName(pull.outputs[0] + "@owned")};
    graph_->Add(at_owner);
    Add(pull, "return_rows", {at_owner.outputs[0], route.index, route.sent, pull.inputs[1]},
        pull.outputs);
    origins_[pull.outputs[0]] = {&route, at_owner.outputs[0]};
  }

  // A sparse output of an internal operator has the keys of the pulled rows that it reads.
  void AddLocal(const OpDesc& op) {
    graph_->Add(op);
    for (const std::string& input : op.inputs) {
      const auto origin = origins_.find(input);
      if (origin != origins_.end() && graph_->Var(op.outputs[0]).meta.kind != VarKind::kTensor) {
        origins_[op.outputs[0]] = origin->second;
      }
    }
  }

  std::string AtOwners(const std::string& name, const OpDesc& reader) {
    const auto origin = origins_.find(name);
    if (origin == origins_.end()) return name;
    std::string& merged = merged_[name];
    if (merged.empty()) {
      merged = graph_->NewName(name + "@owned");
      const KeyRoute& route = *origin->second.route;
      Add(reader, "send_gradient",
          {name, route.index, route.sent, route.offsets, route.order, origin->second.owned},
          {merged});
    }
    return merged;
  }

  void Add(const OpDesc& near, const char* type, std::vector<std::string> inputs,
           std::vector<std::string> outputs) {
    OpDesc op = StandIn(near, type, std::move(inputs), std::move(outputs));
    op.place = home_;
    graph_->Add(std::move(op));
  }

  Device home_;
  Graph* graph_;
  std::map<std::string, KeyRoute> routes_;
  std::map<std::string, RowOrigin> origins_;
  std::map<std::string, std::string> merged_;
};

}  // namespace

void RouteKeys(Device home, Graph& graph) { KeyRouter(home, graph).Run(); }

}  // namespace hedgerow
