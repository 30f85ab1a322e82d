#pragma once

#include <span>
#include <string>

#include "executor/data_pass.h"
#include "executor/metrics/eval_report.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Runs the part of a program that its `predict` block needs. It never changes the model.
class Scorer {
 public:
  // `options` gives the place and the passes.
  Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return plan_; }

  // Refuses a program whose output is neither one number for each example nor a row of classes.
  void RequireEvaluable() const;
  EvalReport Evaluate(Model& model, const DataSource& source) const;

  // Calls `take` for each batch in order, with `width` numbers for each example.
  void Predict(Model& model, const DataSource& source,
               FunctionRef<void(std::span<const float> values, int64_t width)> take) const;

 private:
  template <typename Metrics>
  EvalReport Measure(Model& model, const DataSource& source) const;
  std::span<const float> ValuesOf(const Variable& output, int64_t examples) const;

  Plan plan_;
  DataDesc binding_;
  std::string context_;
  std::string output_;
  bool has_classes_ = false;
  // The input of the sigmoid or softmax that gives the output, or "". The log loss prefers it.
  std::string logit_;
};

}  // namespace hedgerow
