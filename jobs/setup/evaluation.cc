#include "jobs/setup/evaluation.h"

#include "data/formats/format.h"

namespace hedgerow::jobs {
namespace {

Evaluation::Metrics DefinedMetrics(const Metrics& metrics) {
  Evaluation::Metrics defined;
  for (const MetricField& field : kMetricFields) {
    if (const std::optional<double>& value = metrics.*field.value) {
      defined.emplace(field.key, *value);
    }
  }
  return defined;
}

}  // namespace

EvalSet::EvalSet(const Program& program, Dataset data, const CompileOptions& options,
                 const std::string& group_by)
    : evaluator_(program, data.schema, options), data_(std::move(data)), options_(options) {
  if (group_by.empty()) return;
  Require(evaluator_.ranks(), "--group_by measures an AUC, which needs a binary label");
  data_.carried = {group_by};
}

std::string EvalSet::Describe() const {
  const Sampling& sampling = data_.sampling;
  return StrCat(sampling.only_held_out ? StrCat("a held-out ", sampling.holdout, " of ") : "",
                DescribeFiles(data_.files));
}

EvalReport EvalSet::Measure(Model& model) const {
  EvalReport report = evaluator_.Evaluate(model, data_);
  if (!data_.carried.empty() && !report.grouped_auc && (data_.stop == nullptr || !*data_.stop)) {
    data_.options.Note(StrCat("The grouped AUC is undefined, as no value of ",
                              Quoted{data_.carried[0]}, " occurs with both labels."));
  }
  return report;
}

std::optional<Importance> EvalSet::Explain(const Job& job, const Program& program,
                                           Model& model) const {
  if (!job.ranks().alone() || FindStream(data_.files) != nullptr ||
      !PredictsLabels(program, data_.schema) ||
      FormatNamed(data_.schema.format()).family == DataFormat::Family::kImages) {
    return std::nullopt;
  }
  return MeasureImportance(program, model, data_, options_);
}

Evaluation EvaluationOf(const EvalReport& report) {
  Evaluation result{report.examples, DefinedMetrics(report)};
  for (const TaskReport& task : report.tasks) {
    result.by_label.emplace(task.task.label, DefinedMetrics(task));
  }
  if (!report.unseen) return result;
  for (const UnseenColumn& column : report.unseen->Worst()) {
    result.unseen.emplace(column.name, column.share());
  }
  return result;
}

std::optional<Evaluation> EvaluationOf(const std::optional<EvalReport>& report) {
  return report ? std::optional(EvaluationOf(*report)) : std::nullopt;
}

}  // namespace hedgerow::jobs
