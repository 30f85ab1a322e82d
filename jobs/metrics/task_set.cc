#include "jobs/metrics/task_set.h"

#include <xxhash.h>

#include "framework/base/error.h"
#include "jobs/metrics/binary_metrics.h"
#include "jobs/metrics/class_metrics.h"

namespace hedgerow {
namespace {

std::unique_ptr<TaskMetrics> MetricsFor(const Task& task, Detail detail) {
  if (task.kind == TaskKind::kClasses) return std::make_unique<ClassMetrics>(task.width, detail);
  if (task.kind == TaskKind::kValue) return std::make_unique<ValueMetrics>(detail);
  return std::make_unique<BinaryMetrics>(task.kind, detail);
}

std::span<const float> ElementsOf(const LoDTensor& tensor) {
  return {tensor.data(), static_cast<size_t>(tensor.size())};
}

std::optional<double> MeanOver(const std::vector<TaskReport>& tasks, const MetricField& field) {
  double sum = 0;
  int count = 0;
  for (const TaskReport& task : tasks) {
    sum += (task.*field.value).value_or(0);
    count += (task.*field.value).has_value() ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

TaskSet::TaskSet(const Prediction& prediction, Detail detail) : prediction_(&prediction) {
  for (const Task& task : prediction.tasks) metrics_.push_back(MetricsFor(task, detail));
}

void TaskSet::Add(const Batch& batch, std::span<const LoDTensor* const> fetched) {
  const LoDTensor& output = *fetched[0];
  const std::vector<Task>& tasks = prediction_->tasks;
  RequireRowForEach(output, batch.examples, prediction_->context);
  const int64_t width = std::ssize(tasks) * tasks[0].width;
  Require(output.size() == batch.examples * width, prediction_->context, " has the shape ",
          output.shape(), ", but an example's row must have the length ", width);
  groups_.resize(batch.carried.columns() > 0 ? static_cast<size_t>(batch.examples) : 0);
  for (int64_t i = 0; i < std::ssize(groups_); ++i) {
    const std::string_view cell = batch.carried.at(i, 0);
    groups_[i] = cell.empty() ? 0 : XXH3_64bits(cell.data(), cell.size());
  }
  const Scored all{ElementsOf(batch.label), ElementsOf(output),
                   fetched.size() > 1 ? ElementsOf(*fetched[1]) : std::span<const float>(),
                   ElementsOf(batch.weight), groups_};
  for (size_t task = 0; task < tasks.size(); ++task) {
    try {
      metrics_[task]->Add(tasks.size() == 1 ? all : PartOf(all, task));
    } catch (const Error&) {
      RethrowWithContext(prediction_->context +
                         (tasks.size() == 1 ? "" : StrCat(", for ", Quoted{tasks[task].label})));
    }
  }
  examples_ += batch.examples;
}

Scored TaskSet::PartOf(const Scored& all, size_t task) {
  const auto column = [&](std::span<const float> rows, std::vector<float>& out) {
    out.clear();
    for (size_t i = task; i < rows.size(); i += metrics_.size()) out.push_back(rows[i]);
    return std::span<const float>(out);
  };
  return {column(all.labels, part_[0]), column(all.predictions, part_[1]),
          column(all.logits, part_[2]), column(all.weights, part_[3]), all.groups};
}

EvalReport TaskSet::Report() {
  EvalReport report;
  report.examples = examples_;
  for (size_t task = 0; task < metrics_.size(); ++task) {
    report.tasks.push_back(metrics_[task]->Report());
    report.tasks.back().task = prediction_->tasks[task];
  }
  for (const MetricField& field : kMetricFields)
    report.*field.value = MeanOver(report.tasks, field);
  return report;
}

}  // namespace hedgerow
