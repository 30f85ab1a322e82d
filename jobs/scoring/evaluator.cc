#include "jobs/scoring/evaluator.h"

#include <algorithm>
#include <cmath>

#include "executor/batch_gatherer.h"
#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/metrics/task_set.h"

namespace hedgerow {

Evaluator::Evaluator(const Program& program, const proto::DataSchema& schema,
                     CompileOptions options)
    : binding_(program.data.value_or(DataDesc())), loss_is_summed_(LossIsSummed(program)) {
  options.scoring = true;
  options.data = MetaOf(schema);
  options.fetches = {};
  if (PredictsLabels(program, schema)) {
    prediction_ = DescribePrediction(program, schema, options);
    Require(!prediction_.tasks.empty(), prediction_.context, " has the shape ", prediction_.shape,
            ", but evaluation needs a row for each example, with a number for each label (the data "
            "has ",
            options.data->label.shape[1], ") or for each class of one label");
    options.fetches = prediction_.Fetches();
  } else {
    Require(program.train.has_value(), program.file,
            ": there is nothing to evaluate, as the data has no label and the program no `train` "
            "block with a loss");
    loss_ = program.train->loss;
    options.fetches = {loss_};
  }
  plan_ = Compile(program, options);
  RequireFedByData(program, plan_);
}

bool Evaluator::ranks() const { return std::ranges::any_of(prediction_.tasks, &Task::ranks); }

EvalReport Evaluator::Evaluate(Model& model, const Dataset& source) const {
  const TimedPass timed_pass(PassKind::kEvaluation);
  EvalReport report;
  // Training may go on after an evaluation has failed, so all ranks must know of it.
  model.cluster().Together([&] {
    BatchRunner pass(plan_, model, binding_, source, Purpose::kEvaluating);
    report = prediction_.tasks.empty() ? MeasureLoss(pass) : MeasureTasks(pass);
  });
  return report;
}

EvalReport Evaluator::MeasureTasks(BatchRunner& pass) const {
  BatchGatherer gathered(pass, prediction_.Fetches());
  TaskSet tasks(prediction_, Detail::kExact);
  while (pass.Step()) {
    const Timed timed(Stage::kMetrics);
    if (gathered.Gather()) tasks.Add(gathered.batch(), gathered.values());
  }
  const Timed timed(Stage::kFinalMetrics);
  EvalReport report = tasks.Report();
  static_cast<Metrics&>(report) = pass.cluster().Broadcast(static_cast<const Metrics&>(report));
  report.examples = pass.cluster().Broadcast(report.examples);
  return report;
}

EvalReport Evaluator::MeasureLoss(BatchRunner& pass) const {
  const Variable& loss = pass.Fetch(loss_);
  EvalReport report;
  double sum = 0;
  while (pass.Step()) {
    const int64_t examples = pass.batch().whole_examples;
    sum += *loss.tensor().data() * (loss_is_summed_ ? 1 : static_cast<double>(examples));
    if (!std::isfinite(sum)) throw Error(StrCat("the loss ", Quoted{loss_}, " is NaN or infinite"));
    report.examples += examples;
  }
  if (report.examples > 0) report.loss = sum / static_cast<double>(report.examples);
  return report;
}

}  // namespace hedgerow
