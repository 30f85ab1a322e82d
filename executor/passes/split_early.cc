#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"

namespace hedgerow {
namespace {

class EarlySplitter {
 public:
  explicit EarlySplitter(Graph& graph) : graph_(&graph) {}

  void Run() {
    for (OpDesc& op : graph_->TakeOps()) {
      const bool replaced = (op.type == "split" && MoveSplit(op)) ||
                            (op.type == "gather_rows_grad" && MoveGradient(op));
      if (!replaced) graph_->Add(std::move(op));
    }
  }

 private:
  bool MoveSplit(const OpDesc& split) {
    const OpDesc* found = Writer(*graph_, split.inputs[0], "gather_rows");
    if (found == nullptr || !IsAlongColumns(split)) return false;
    const OpDesc gather = *found;
    const auto parts = std::ssize(split.outputs);
    const std::vector<int64_t> widths =
        split.attrs.GetOptional<std::vector<int64_t>>("sections")
            .value_or(std::vector(split.outputs.size(), ShapeOf(split.inputs[0]).back() / parts));
    if (std::ssize(widths) != parts || std::ranges::contains(widths, 0)) return false;
    std::vector<std::string>& names = parts_of_[gather.inputs[0]];
    names.clear();
    for (const std::string& output : split.outputs)
      names.push_back(graph_->NewName(output + "@pulled"));
    graph_->Add(StandIn(split, "split_rows", {gather.inputs[0]}, names, {{"widths", widths}}));
    for (size_t i = 0; i < names.size(); ++i) {
      graph_->Add(StandIn(split, "gather_rows", {names[i], gather.inputs[1]}, {split.outputs[i]}));
    }
    return true;
  }

  // The gradient of a split is a concat and then a reshape_like, which only restores the LoD.
  bool MoveGradient(const OpDesc& op) {
    const auto parts = parts_of_.find(op.inputs[0]);
    const OpDesc* reshape = Writer(*graph_, op.inputs[4], "reshape_like");
    if (parts == parts_of_.end() || reshape == nullptr) return false;
    const OpDesc* concat = Writer(*graph_, reshape->inputs[0], "concat");
    if (concat == nullptr || !IsAlongColumns(*concat)) return false;
    const std::vector<std::string> gradients = concat->inputs;
    const auto fits = [&](const std::string& gradient, const std::string& part) {
      return graph_->Var(gradient).role != Role::kState &&
             ShapeOf(gradient) == ShapeOf(op.inputs[1]).Append(ShapeOf(part).back());
    };
    if (!std::ranges::equal(gradients, parts->second, fits)) return false;
    std::vector<std::string> summed = {op.inputs[0]};
    for (size_t i = 0; i < gradients.size(); ++i) {
      OpDesc part = op;
      part.inputs.front() = parts->second[i];
      part.inputs.back() = gradients[i];
      part.outputs = {summed.emplace_back(graph_->NewName(op.outputs[0]))};
      graph_->Add(std::move(part));
    }
    graph_->Add(StandIn(op, "split_rows_grad", summed, op.outputs));
    return true;
  }

  const Shape& ShapeOf(const std::string& name) const { return graph_->Var(name).meta.shape; }

  bool IsAlongColumns(const OpDesc& op) const {
    const Shape& shape = ShapeOf(op.inputs[0]);
    return shape.rank() > 1 && shape.Axis(op.attrs.Get<int64_t>("axis")) == shape.rank() - 1;
  }

  Graph* graph_;
  // The outputs of the split_rows of each variable of pulled rows.
  std::map<std::string, std::vector<std::string>> parts_of_;
};

}  // namespace

void SplitRowsEarly(Graph& graph) { EarlySplitter(graph).Run(); }

}  // namespace hedgerow
