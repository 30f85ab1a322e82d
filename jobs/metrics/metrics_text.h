#pragma once

#include <optional>
#include <string>

#include "framework/io/json.h"
#include "jobs/export/serving_export.h"
#include "jobs/metrics/eval_report.h"

namespace hedgerow::cli {

JsonObject EvalJson(const EvalReport& report);
std::optional<JsonObject> EvalJson(const std::optional<EvalReport>& report);
// Whole lines, for people.
std::string EvalText(const EvalReport& report);
// "AUC 0.75000, log loss 0.50000, accuracy 0.80000".
std::string BriefText(const Metrics& metrics);

// Whether people are shown it: it is defined, and repeats no other.
bool IsShown(const MetricField& field, const Metrics& metrics);
// The one metric to show beside a loss, or null.
const MetricField* HeadlineOf(const Metrics& metrics);

// One line each, for people.
std::string SaveText(const SaveResult& saved);
std::string ExportText(const ExportResult& result);
// "5 rows and 2 waiting keys".
std::string RemovalText(const Removal& removal);

}  // namespace hedgerow::cli
