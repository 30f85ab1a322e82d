#include "jobs/scoring/evaluator.h"

#include <algorithm>
#include <cmath>

#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/metrics/task_set.h"

namespace hedgerow {

Evaluator::Evaluator(const Program& program, const proto::DataSchema& schema,
                     CompileOptions options)
    : loss_is_summed_(LossIsSummed(program)) {
  options.scoring = true;
  options.data = MetaOf(schema);
  options.fetches = {};
  // The metrics check their own inputs, so these outputs have no context.
  std::vector<ScoringPlan::Output> outputs;
  if (PredictsLabels(program, schema)) {
    prediction_ = DescribePrediction(program, schema, options);
    Require(!prediction_.tasks.empty(), prediction_.context, " has the shape ", prediction_.shape,
            ", but evaluation needs a row for each example, with a number for each label (the data "
            "has ",
            options.data->label.shape[1], ") or for each class of one label");
    for (const std::string& name : prediction_.Fetches()) outputs.push_back({name});
  } else {
    Require(program.train.has_value(), program.file,
            ": there is nothing to evaluate, as the data has no label and the program no `train` "
            "block with a loss");
    outputs.push_back({program.train->loss});
  }
  scoring_ = ScoringPlan(program, schema, std::move(options), std::move(outputs));
}

bool Evaluator::ranks() const { return std::ranges::any_of(prediction_.tasks, &Task::ranks); }

EvalReport Evaluator::Evaluate(Model& model, const Dataset& source) const {
  const TimedPass timed(PassKind::kEvaluation);
  EvalReport report;
  // Training may go on after an evaluation has failed, so all ranks must know of it.
  model.cluster().Together([&] {
    ScoringContext context(scoring_, model);
    report =
        prediction_.tasks.empty() ? MeasureLoss(context, source) : MeasureTasks(context, source);
    report.unseen = context.unseen();
    Metrics& overall = report;
    overall = model.cluster().Broadcast(overall);
    report.examples = model.cluster().Broadcast(report.examples);
  });
  return report;
}

EvalReport Evaluator::MeasureTasks(ScoringContext& context, const Dataset& source) const {
  TaskSet tasks(prediction_, Detail::kExact);
  context.Score(
      source, Purpose::kEvaluating,
      [&](const Batch& batch, ScoringContext::Values values) { tasks.Add(batch, values); });
  const Timed timed(Stage::kFinalMetrics);
  return tasks.Report();
}

EvalReport Evaluator::MeasureLoss(ScoringContext& context, const Dataset& source) const {
  EvalReport report;
  double sum = 0;
  context.Score(source, Purpose::kEvaluating, [&](const Batch& batch, ScoringContext::Values loss) {
    sum += *loss[0]->data() * (loss_is_summed_ ? 1 : static_cast<double>(batch.whole_examples));
    if (!std::isfinite(sum))
      throw Error(StrCat("the loss ", Quoted{scoring_.outputs[0].name}, " is NaN or infinite"));
    report.examples += batch.whole_examples;
  });
  if (report.examples > 0) report.loss = sum / static_cast<double>(report.examples);
  return report;
}

}  // namespace hedgerow
