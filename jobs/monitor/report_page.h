#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jobs/metrics/eval_report.h"
#include "jobs/monitor/chart.h"
#include "jobs/monitor/output_paths.h"

namespace hedgerow::jobs {

// With a table's name, the tag of its number of keys.
inline constexpr std::string_view kKeysTag = "keys/";

// The page of --report: one file, with no script and nothing to fetch. Its texts are plain.
struct ReportPage {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts = {};
  std::optional<EvalReport> evaluation = std::nullopt;
  // Shown if there is no evaluation.
  std::optional<EvalReport> progressive = std::nullopt;
  std::optional<Importance> importance = std::nullopt;
  History history = {};
  // The examples that had been trained on by the end of the best epoch.
  std::optional<double> best_at = std::nullopt;

  void Write(const std::string& path) const;
};

bool BeginsReport(std::string_view start);
inline constexpr OutputKind kReportOutput = {"--report", "a report", BeginsReport};

}  // namespace hedgerow::jobs
