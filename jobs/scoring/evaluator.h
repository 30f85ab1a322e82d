#pragma once

#include <string>

#include "executor/batch_runner.h"
#include "jobs/metrics/prediction.h"

namespace hedgerow {

// Measures a model's predictions against the labels, or else its program's loss. It never changes
// the model.
class Evaluator {
 public:
  // `options` gives the place and the passes. Refuses an output that does not suit the labels.
  Evaluator(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return plan_; }
  // Whether some task can have an AUC.
  bool ranks() const;

  // A column that the source carries names the groups of the grouped AUC. Of several ranks, all get
  // the overall metrics, and only the leader those of each task.
  EvalReport Evaluate(Model& model, const Dataset& source) const;

 private:
  EvalReport MeasureTasks(BatchRunner& pass) const;
  EvalReport MeasureLoss(BatchRunner& pass) const;

  Plan plan_;
  DataDesc binding_;
  // It has no tasks if the loss is measured.
  Prediction prediction_;
  std::string loss_;
  bool loss_is_summed_;
};

}  // namespace hedgerow
