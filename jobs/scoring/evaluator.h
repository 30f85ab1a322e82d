#pragma once

#include "jobs/metrics/prediction.h"
#include "jobs/scoring/scoring_context.h"

namespace hedgerow {

// Measures a model's predictions against the labels, or else its program's loss. It never changes
// the model.
class Evaluator {
 public:
  // `options` gives the place and the passes. Refuses an output that does not suit the labels.
  Evaluator(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return scoring_.plan; }
  // Whether some task can have an AUC.
  bool ranks() const;

  // A column that the source carries names the groups of the grouped AUC. With several ranks, all
  // get the overall metrics, and only the leader those of each task.
  EvalReport Evaluate(Model& model, const Dataset& source) const;

 private:
  EvalReport MeasureTasks(ScoringContext& context, const Dataset& source) const;
  EvalReport MeasureLoss(ScoringContext& context, const Dataset& source) const;

  ScoringPlan scoring_;
  // It has no tasks if the loss is measured.
  Prediction prediction_;
  bool loss_is_summed_;
};

}  // namespace hedgerow
