#include "executor/scorer.h"

#include "executor/metrics/binary_metrics.h"
#include "executor/metrics/class_metrics.h"
#include "framework/error.h"
#include "kernels/cpu/reduce.h"

namespace hedgerow {

Scorer::Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options)
    : binding_(program.data.value_or(DataDesc())) {
  if (!program.predict) {
    Refuse(program.file, ": the program has no `predict` block to name its prediction");
  }
  output_ = program.predict->output;
  context_ = StrCat(program.predict->location, ": `predict`: the output ", Quoted{output_});
  options.scoring = true;
  options.data = MetaOf(schema);
  options.fetches = {};
  const Graph graph = BuildGraph(program, options);
  const OpDesc* last = graph.Producer(output_);
  options.fetches = {output_};
  const Shape shape = graph.Has(output_) ? graph.Var(output_).meta.shape : Shape();
  has_classes_ = shape.rank() == 2 && shape[1] > 1;
  if (last != nullptr && last->type == (has_classes_ ? "softmax" : "sigmoid")) {
    logit_ = last->inputs[0];
    options.fetches.push_back(logit_);
  }
  plan_ = Compile(program, options);
  RequireFedByData(program, plan_);
}

void Scorer::RequireEvaluable() const {
  const Shape& shape = plan_.graph.Var(output_).meta.shape;
  Require(
      has_classes_ || (shape.rank() > 0 && Compatible(shape.RowElements(), 1)), context_,
      " has the shape ", shape,
      ", but evaluation needs one probability for each example, or a row with one for each class");
}

std::span<const float> Scorer::ValuesOf(const Variable& output, int64_t examples) const {
  const LoDTensor& tensor = output.tensor();
  Require(tensor.shape().rank() > 0 && tensor.shape()[0] == examples && tensor.size() > 0, context_,
          " has the shape ", tensor.shape(), ", but must have a row for each of the batch's ",
          examples, " examples");
  return {tensor.data(), static_cast<size_t>(tensor.size())};
}

EvalReport Scorer::Evaluate(Model& model, const DataSource& source) const {
  RequireEvaluable();
  return has_classes_ ? Measure<ClassMetrics>(model, source)
                      : Measure<BinaryMetrics>(model, source);
}

template <typename Metrics>
EvalReport Scorer::Measure(Model& model, const DataSource& source) const {
  DataPass pass(plan_, model, binding_, source, Purpose::kEvaluating);
  const Variable& output = pass.Fetch(output_);
  const Variable* logit = logit_.empty() ? nullptr : &pass.Fetch(logit_);
  Metrics metrics;
  while (pass.Step()) {
    const int64_t examples = pass.batch().examples;
    const std::span<const float> probabilities = ValuesOf(output, examples);
    Require(has_classes_ || std::ssize(probabilities) == examples, context_,
            " has several numbers for an example");
    WithContext(context_, [&] {
      metrics.Add({pass.batch().label.data(), static_cast<size_t>(examples)}, probabilities,
                  logit != nullptr ? ValuesOf(*logit, examples) : std::span<const float>());
    });
  }
  return metrics.Report();
}

void Scorer::Predict(Model& model, const DataSource& source,
                     FunctionRef<void(std::span<const float>, int64_t)> take) const {
  DataPass pass(plan_, model, binding_, source, Purpose::kPredicting);
  const Variable& output = pass.Fetch(output_);
  while (pass.Step()) {
    const std::span<const float> values = ValuesOf(output, pass.batch().examples);
    if (!cpu::AllFinite(values.data(), std::ssize(values))) {
      throw Error(context_ + " is NaN or infinite");
    }
    take(values, std::ssize(values) / pass.batch().examples);
  }
}

}  // namespace hedgerow
