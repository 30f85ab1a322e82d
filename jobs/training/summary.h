#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/state/model.h"
#include "framework/io/json.h"
#include "framework/table/table.h"
#include "jobs/metrics/eval_report.h"

namespace hedgerow::jobs {

// What there is to say of a model at the end of some epoch.
struct EpochResult {
  // Of its run, from 1. The resumed model is number 0.
  int64_t epoch = 0;
  std::optional<double> loss = std::nullopt;
  std::optional<EvalReport> progressive = std::nullopt;
  int64_t keys = 0;
  Removal shrunk = {};
  Removal evicted = {};
  std::optional<EvalReport> evaluation = std::nullopt;
};

// What one rank of a job holds, and has sent to the others.
struct RankLoad {
  int64_t keys = 0;
  int64_t table_bytes = 0;
  int64_t sent_bytes = 0;
};
// All ranks call it, and the leader gets their loads.
std::vector<RankLoad> GatherRankLoads(const Model& model);

// What `train` and `daily` print at the end.
struct TrainingSummary {
  // Of all the work, that after the best epoch too.
  int64_t examples = 0;
  double seconds = 0;
  // The last that was run.
  int64_t epochs = 0;
  uint64_t seed = 0;
  // Of the last epoch, or of the best.
  EpochResult result;
  // Set if the best epoch was chosen.
  const MetricField* stopped_on = nullptr;
  // The epochs on all examples that followed the best.
  int64_t last_epochs = 0;
  // For the report.
  std::optional<Importance> importance;
  // None in a plain run.
  std::vector<RankLoad> ranks;

  double Rate() const { return examples == 0 ? 0 : static_cast<double>(examples) / seconds; }
  // Without the evaluation.
  std::string Text() const;
  JsonObject Json() const;
};

}  // namespace hedgerow::jobs
