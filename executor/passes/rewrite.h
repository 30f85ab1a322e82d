#pragma once

#include <string>
#include <utility>
#include <vector>

#include "executor/passes/graph.h"
#include "framework/base/error.h"

// What the passes use to add operators to a graph and to replace them.
namespace hedgerow {

// The operator that writes a variable, if it is of that type. It lasts until the graph's next Add.
inline const OpDesc* Writer(const Graph& graph, const std::string& name, std::string_view type) {
  const OpDesc* op = graph.Producer(name);
  return op != nullptr && op->type == type ? op : nullptr;
}

// Records where operators change parameters and tables, so that a rule which moves an operator's
// work later can tell whether its inputs are still the same.
class StateChanges {
 public:
  explicit StateChanges(const Graph& graph) : graph_(&graph) {}

  // Call before adding the operator.
  void Note(const OpDesc& op) {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (MakerOf(op).input(i).changed) last_[op.inputs[i]] = graph_->ops().size();
    }
  }

  // Whether an input of one of the graph's operators has changed since that read it.
  bool Outdate(const OpDesc& op) const {
    const auto position = static_cast<size_t>(&op - graph_->ops().data());
    return std::ranges::any_of(op.inputs, [&](const std::string& name) {
      const auto change = last_.find(name);
      return change != last_.end() && change->second > position;
    });
  }

 private:
  const Graph* graph_;
  std::map<std::string, size_t> last_;
};

// An operator that does some or all of the work of `original`, and reports errors as that one.
inline OpDesc StandIn(const OpDesc& original, std::string type, std::vector<std::string> inputs,
                      std::vector<std::string> outputs, Attributes attrs = {}) {
  return {std::move(type),
          std::move(inputs),
          std::move(outputs),
          std::move(attrs),
          original.name,
          original.location,
          original.origin.empty() ? original.type : original.origin,
          original.place};
}

// Adds an operator to the graph or, for a layer, what it expands into. `depth` counts the layers
// that it is inside.
void AddOrExpand(Graph& graph, OpDesc op, int depth = 0);

// The part of a LayerBuilder, a GradientMaker or a hook's OpBuilder that writes to a graph.
template <typename Builder>
class GraphBuilder : public Builder {
 public:
  // New operators take the name and the location of `source`, for messages.
  GraphBuilder(Graph& graph, OpDesc source, int depth = 0)
      : graph_(&graph), source_(std::move(source)), depth_(depth) {}

  using Builder::AddOp;
  void AddOp(std::string type, std::vector<std::string> inputs, std::vector<std::string> outputs,
             const Attributes& attrs) override {
    if (!outputs.empty() && std::ranges::count(outputs, "") == std::ssize(outputs)) return;
    WithContext(StrCat("operator ", Quoted{type}), [&] {
      AddOrExpand(*graph_,
                  {type, inputs, outputs, attrs, source_.name, source_.location, "", source_.place},
                  depth_);
    });
  }

  const VarMeta& Meta(const std::string& name) const override { return graph_->Var(name).meta; }

 protected:
  std::string NewName(std::string_view hint) override { return graph_->NewName(hint); }
  Graph& graph() const { return *graph_; }
  const OpDesc& source() const { return source_; }

 private:
  Graph* graph_;
  OpDesc source_;
  int depth_;
};

}  // namespace hedgerow
