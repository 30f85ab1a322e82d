#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/metrics/unseen.h"

namespace hedgerow {

// docs/guides/metrics.md defines these. Each is nothing where it is undefined.
struct Metrics {
  std::optional<double> auc;
  std::optional<double> grouped_auc;
  std::optional<double> pr_auc;
  std::optional<double> logloss;
  std::optional<double> normalised_entropy;
  std::optional<double> calibration;
  std::optional<double> rmse;
  std::optional<double> accuracy;
  // The log loss, the mean squared error of a value, or the own loss of a program with no label.
  std::optional<double> loss;
};

struct MetricField {
  // For programs, and for people.
  std::string_view key;
  std::string_view title;
  std::optional<double> Metrics::* value;
};

inline constexpr std::array<MetricField, 9> kMetricFields = {{
    {"auc", "AUC", &Metrics::auc},
    {"grouped_auc", "grouped AUC", &Metrics::grouped_auc},
    {"pr_auc", "PR-AUC", &Metrics::pr_auc},
    {"logloss", "log loss", &Metrics::logloss},
    {"normalised_entropy", "normalised entropy", &Metrics::normalised_entropy},
    {"calibration", "calibration", &Metrics::calibration},
    {"rmse", "RMSE", &Metrics::rmse},
    {"accuracy", "accuracy", &Metrics::accuracy},
    {"loss", "loss", &Metrics::loss},
}};

struct CurvePoint {
  double x = 0;
  double y = 0;
};

enum class TaskKind : uint8_t { kBinary, kProbability, kClasses, kValue };

// One label, and what the program's output is taken to say of it.
struct Task {
  std::string label;
  TaskKind kind = TaskKind::kBinary;
  // The numbers of the output that belong to it: 1, or one for each class.
  int64_t width = 1;

  bool ranks() const { return kind == TaskKind::kBinary || width == 2; }
};

struct TaskReport : Metrics {
  Task task;
  // Those of a weight above 0.
  int64_t examples = 0;
  // Weighted. They are 0 for classes.
  double mean_label = 0;
  double mean_prediction = 0;
  // The groups that have both labels.
  int64_t groups = 0;
  // At most a few hundred points each. True against false positive rates, and the mean label
  // against the mean prediction.
  std::vector<CurvePoint> roc_curve;
  std::vector<CurvePoint> calibration_curve;
};

// How much worse a model gets when one column's cells are shuffled among the examples (Breiman
// 2001).
struct Importance {
  struct Column {
    std::string name;
    double rise;
  };

  // The metric that rises, and its value with no column shuffled.
  const MetricField* metric;
  double baseline = 0;
  int64_t examples = 0;
  // The most important first.
  std::vector<Column> columns = {};
};

// Each of its own metrics is the mean over the tasks that have it.
struct EvalReport : Metrics {
  int64_t examples = 0;
  // None for a program with no label.
  std::vector<TaskReport> tasks;
  // Progressive validation does not count them.
  std::optional<Unseen> unseen;
};

}  // namespace hedgerow
