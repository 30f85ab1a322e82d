#pragma once

#include <string>
#include <utility>
#include <vector>

#include "executor/passes/graph.h"
#include "framework/base/error.h"

namespace hedgerow {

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
