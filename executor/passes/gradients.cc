#include <ranges>

#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"

namespace hedgerow {
namespace {

// The gradient of one variable, while the operators that read it add their parts.
struct Accumulation {
  int readers = 0;
  std::vector<std::string> parts;
};

using Accumulations = std::map<std::string, Accumulation>;

// The name of the sum of a gradient's parts. For a table with `ctr` that sum holds counts too, and
// ctr_push turns it into gradients.
std::string SumName(const GraphVar& var) {
  return CtrOf(var) != nullptr ? var.name + "@PUSH" : GradientName(var.name);
}

// Defines NAME@GRAD, and returns whether anything contributed to it.
bool FinishGradient(const std::string& name, const Accumulations& accumulations, const OpDesc& near,
                    Graph& graph) {
  const auto found = accumulations.find(name);
  if (found == accumulations.end() || found->second.parts.empty()) return false;
  const Accumulation& gradient = found->second;
  const GraphVar& var = graph.Var(name);
  const std::string sum = SumName(var);
  if (gradient.parts.front() != sum) {
    GraphBuilder<OpBuilder>(graph, near).AddOp("sum", gradient.parts, {sum});
  }
  if (CtrOf(var) != nullptr) AddCtrPush(var, sum, graph);
  return true;
}

class BackwardStep : public GraphBuilder<GradientMaker> {
 public:
  BackwardStep(Graph& graph, const OpDesc& op, Accumulations& accumulations)
      : GraphBuilder(graph, op), accumulations_(&accumulations), given_(op.inputs.size()) {}

  const OpDesc& op() const override { return source(); }

  std::string OutputGrad(size_t i) override {
    if (Output(i).empty()) return "";
    std::string name = GradientName(Output(i));
    if (!graph().Has(name)) AddOp("fill_like", {Output(i)}, {name}, {{"value", 0.0}});
    return name;
  }

  std::string InputGrad(size_t i) override {
    const auto found = accumulations_->find(Input(i));
    if (found == accumulations_->end() || !MakerOf(op()).input(i).has_gradient) return "";
    if (given_[i].empty()) {
      Accumulation& gradient = found->second;
      const std::string sum = SumName(graph().Var(Input(i)));
      given_[i] = gradient.readers == 1 ? sum : NewName(sum);
      gradient.parts.push_back(given_[i]);
    }
    return given_[i];
  }

  bool InputIsLearned(size_t i) const override {
    return graph().Var(Input(i)).role == Role::kState;
  }

  // Catches a maker that names a gradient and then does not write it, or writes a wrong one.
  void CheckResults() const {
    for (size_t i = 0; i < given_.size(); ++i) {
      if (given_[i].empty()) continue;
      Require(graph().Has(given_[i]), "it does not write the gradient of ", Quoted{Input(i)});
      const GraphVar& input = graph().Var(Input(i));
      if (CtrOf(input) != nullptr) continue;
      Require(InputIsLearned(i) || Meta(given_[i]).kind == input.meta.kind,
              "its gradient is sparse, so ", Quoted{input.name}, " must have `param`");
      Require(Compatible(Meta(given_[i]).shape, Meta(Input(i)).shape), "the gradient of ",
              Quoted{Input(i)}, " has the shape ", Meta(given_[i]).shape, " and not ",
              Meta(Input(i)).shape);
    }
  }

 private:
  Accumulations* accumulations_;
  std::vector<std::string> given_;
};

// Calls `visit` for each input through which a gradient can flow.
template <typename Visit>
void ForDifferentiableInputs(const OpDesc& op, const Visit& visit) {
  const OpMaker& maker = MakerOf(op);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const PortSpec& port = maker.input(i);
    if (!op.inputs[i].empty() && port.has_gradient && !port.shape_only) visit(op.inputs[i]);
  }
}

// The variables on a path from one of `wanted` to the loss, each with its readers on such paths.
Accumulations FindPaths(const Graph& graph, const std::string& loss, std::set<std::string> wanted) {
  for (const OpDesc& op : graph.ops()) {
    bool reached = false;
    ForDifferentiableInputs(op, [&](const std::string& in) { reached |= wanted.contains(in); });
    for (const std::string& output : op.outputs) {
      if (reached && !output.empty() && graph.Var(output).meta.dtype == DataType::kFp32) {
        wanted.insert(output);
      }
    }
  }
  Accumulations paths;
  if (wanted.contains(loss)) paths[loss] = {1, {GradientName(loss)}};
  for (const OpDesc& op : graph.ops() | std::views::reverse) {
    if (std::ranges::none_of(op.outputs, [&](const auto& out) { return paths.contains(out); })) {
      continue;
    }
    ForDifferentiableInputs(op, [&](const std::string& input) {
      if (wanted.contains(input)) ++paths[input].readers;
    });
  }
  return paths;
}

Accumulations SeedLoss(const TrainDesc& train, const std::set<std::string>& wanted, Graph& graph) {
  const VarMeta& loss = graph.Var(train.loss).meta;
  Require(
      loss.kind == VarKind::kTensor && loss.dtype == DataType::kFp32 && loss.shape.elements() == 1,
      "the loss ", Quoted{train.loss}, " is ", loss.dtype, " of shape ", loss.shape,
      ", but must be one FP32 number; reduce it with reduce_sum or reduce_mean");
  Accumulations paths = FindPaths(graph, train.loss, wanted);
  Require(!paths.empty(), "the loss ", Quoted{train.loss},
          " depends on no variable with `param` that is not static, so there is nothing to train");
  GraphBuilder<OpBuilder> builder(
      graph, {.type = "", .inputs = {}, .outputs = {}, .location = train.location});
  builder.AddOp("check_finite", {train.loss}, {});
  builder.AddOp("fill_like", {train.loss}, {GradientName(train.loss)}, {{"value", 1.0}});
  return paths;
}

// `changed` holds the dense parameters that later forward operators change.
void Differentiate(const OpDesc& op, const std::set<std::string>& changed, Accumulations& paths,
                   Graph& graph) {
  bool has_gradient = false;
  for (const std::string& output : op.outputs) {
    has_gradient |= FinishGradient(output, paths, op, graph);
  }
  bool needed = false;
  ForDifferentiableInputs(op, [&](const std::string& input) { needed |= paths.contains(input); });
  if (!has_gradient || !needed) return;
  const OpInfo& info = Operators().Get(op.type);
  Require(info.has_gradient, "it has no gradient, but lies between a parameter and the loss");
  for (const std::string& input : op.inputs) {
    Require(!changed.contains(input), "it needs ", Quoted{input},
            " as it was, but a later operator changes that before the loss");
  }
  BackwardStep step(graph, op, paths);
  info.create(op.attrs)->MakeGradient(step);
  step.CheckResults();
}

}  // namespace

void AddGradients(const TrainDesc& train, const std::set<std::string>& wanted, Graph& graph) {
  const std::vector<OpDesc> forward = graph.ops();
  const std::string context = StrCat(train.location, ": `train`");
  Accumulations paths = WithContext(context, [&] { return SeedLoss(train, wanted, graph); });
  std::set<std::string> changed;
  for (const OpDesc& op : forward | std::views::reverse) {
    WithContext(StrCat(op.Context(), ": its gradient"),
                [&] { Differentiate(op, changed, paths, graph); });
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const std::string& name = op.inputs[i];
      if (!name.empty() && MakerOf(op).input(i).changed &&
          graph.Var(name).meta.kind == VarKind::kTensor)
        changed.insert(name);
    }
  }
  for (const auto& entry : paths) {
    const GraphVar& var = graph.Var(entry.first);
    if (var.role == Role::kTemporary) continue;
    const OpDesc near{.type = "", .inputs = {}, .outputs = {}, .location = var.location};
    WithContext(var.Context(), [&] { FinishGradient(var.name, paths, near, graph); });
  }
}

}  // namespace hedgerow
