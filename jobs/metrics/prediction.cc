#include "jobs/metrics/prediction.h"

#include <algorithm>
#include <set>

#include "framework/base/error.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

std::vector<Task> LabelsOf(const proto::DataSchema& schema) {
  using Column = proto::DataSchema::Column;
  std::vector<Task> tasks;
  for (const Column& column : schema.column()) {
    if (column.role() != Column::LABEL) continue;
    Task& task = tasks.emplace_back(Task{column.name()});
    if (column.kind() == Column::PROBABILITY) task.kind = TaskKind::kProbability;
    if (column.kind() == Column::VALUE) task.kind = TaskKind::kValue;
  }
  return tasks;
}

}  // namespace

std::vector<std::string> Prediction::Fetches() const {
  if (tasks.empty()) return {};
  if (logit.empty()) return {output};
  return {output, logit};
}

const PredictDesc& PredictBlock(const Program& program) {
  if (!program.predict) {
    Refuse(program.file, ": the program has no `predict` block to name its prediction");
  }
  return *program.predict;
}

std::string OutputContext(const PredictDesc& block) {
  return StrCat(block.location, ": `predict`: the output ", Quoted{block.output});
}

Prediction DescribePrediction(const Program& program, const proto::DataSchema& schema,
                              const CompileOptions& options) {
  const PredictDesc& block = PredictBlock(program);
  const Graph graph = BuildGraph(program, options);
  Prediction prediction;
  prediction.output = block.output;
  prediction.context = OutputContext(block);
  const Shape& shape = prediction.shape = graph.Var(block.output).meta.shape;
  std::vector<Task> tasks = LabelsOf(schema);
  const bool has_classes = tasks.size() == 1 && shape.rank() == 2 && shape[1] > 1;
  if (has_classes) {
    prediction.tasks = {{tasks[0].label, TaskKind::kClasses, shape[1]}};
  } else if (shape.rank() > 0 && Compatible(shape.RowElements(), std::ssize(tasks))) {
    prediction.tasks = std::move(tasks);
  }
  const OpDesc* last = graph.Producer(block.output);
  if (last != nullptr && HasTrait(*last, has_classes ? OpTrait::kSoftmax : OpTrait::kSigmoid)) {
    prediction.logit = last->inputs[0];
  }
  return prediction;
}

bool PredictsLabels(const Program& program, const proto::DataSchema& schema) {
  const bool trains_without = program.train && program.data && program.data->label.empty();
  return !trains_without && !LabelsOf(schema).empty();
}

bool LossIsSummed(const Program& program) {
  // Not from a plan, in which several ranks add the loss up.
  std::set<std::string> summed;
  for (const OpDesc& op : program.ops) {
    const AttrValue* reduction = op.attrs.Find("reduction");
    const bool combines = HasTrait(op, OpTrait::kCombinesLosses);
    const auto is_summed = [&](const std::string& input) { return summed.contains(input); };
    if (op.outputs.empty()) continue;
    if (reduction != nullptr ? *reduction == AttrValue("sum")
                             : combines && std::ranges::any_of(op.inputs, is_summed)) {
      summed.insert(op.outputs.back());
    }
  }
  return program.train && summed.contains(program.train->loss);
}

void RequireRowForEach(const LoDTensor& tensor, int64_t examples, const std::string& context) {
  Require(tensor.shape().rank() > 0 && tensor.shape()[0] == examples, context, " has the shape ",
          tensor.shape(), ", but must have a row for each of the batch's ", examples, " examples");
  Require(tensor.size() > 0 || examples == 0, context, " has no numbers: its shape is ",
          tensor.shape());
}

}  // namespace hedgerow
