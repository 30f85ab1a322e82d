#pragma once

#include <optional>
#include <string>

#include "framework/io/json.h"
#include "jobs/metrics/eval_report.h"

namespace hedgerow::jobs {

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

std::string ImportanceText(const Importance& importance);
JsonObject ImportanceJson(const Importance& importance);

}  // namespace hedgerow::jobs
