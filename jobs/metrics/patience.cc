#include "jobs/metrics/patience.h"

#include <algorithm>
#include <cmath>

#include "data/cells.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

using Metric = std::optional<double> Metrics::*;

std::string Loose(std::string_view name) {
  std::string loose = LowerCase(name);
  std::erase_if(loose, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return loose;
}

// The loss goes by the name of what it is, as long as all tasks have that.
Metric Settle(const MetricField* given, const EvalReport& report) {
  const auto all = [&](const auto& such) { return std::ranges::all_of(report.tasks, such); };
  if (given != nullptr && given->value != &Metrics::loss) return given->value;
  if (given == nullptr && report.auc && all([](const TaskReport& one) { return one.task.ranks(); }))
    return &Metrics::auc;
  if (report.logloss && report.logloss == report.loss) return &Metrics::logloss;
  return report.tasks.size() == 1 && report.rmse ? &Metrics::rmse : &Metrics::loss;
}

double MeritOf(Metric metric, double value) {
  if (metric == &Metrics::calibration) return -std::abs(std::log(value));
  const bool rises = metric == &Metrics::auc || metric == &Metrics::grouped_auc ||
                     metric == &Metrics::pr_auc || metric == &Metrics::accuracy;
  return rises ? value : -value;
}

}  // namespace

const MetricField& MetricNamed(std::string_view name) {
  std::vector<std::string> keys;
  for (const MetricField& field : kMetricFields) {
    if (Loose(field.key) == Loose(name)) return field;
    keys.emplace_back(field.key);
  }
  Refuse("there is no metric ", Quoted{name}, "; the metrics are ", Join(keys, ", "));
}

bool Patience::Judge(int64_t epoch, const EvalReport& report) {
  if (!best_epoch_)
    metric_ = &*std::ranges::find(kMetricFields, Settle(metric_, report), &MetricField::value);
  const std::optional<double> value = report.*metric_->value;
  Require(value || metric_->value == &Metrics::loss, "--stop_on: the evaluation has no ",
          metric_->title, metric_->value == &Metrics::grouped_auc ? "; it needs --group_by" : "");
  const double merit = MeritOf(metric_->value, value.value_or(0));
  if (best_epoch_ && merit <= best_merit_) return false;
  best_epoch_ = epoch;
  best_merit_ = merit;
  return true;
}

}  // namespace hedgerow
