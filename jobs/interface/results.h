#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/base/error.h"

// What jobs give back, while they run and at their end.
namespace hedgerow::jobs {

// See RunOptions::cancel.
class Cancelled : public Error {
 public:
  using Error::Error;
};

// What the job's command prints, without and with --json. Either may be empty.
struct Report {
  std::string text = {};
  std::string json = {};
};

struct Evaluation {
  // By the names in docs/guides/metrics.md, such as "auc". Undefined ones are left out.
  using Metrics = std::map<std::string, double>;

  int64_t examples = 0;
  // With several labels, the means over them.
  Metrics metrics = {};
  std::map<std::string, Metrics> by_label = {};
  // For each categorical column that had values which the model does not know, their share. It is
  // empty for progressive validation.
  std::map<std::string, double> unseen = {};
};

// How far a run of training has come. For `daily`, each day is a run.
struct Progress {
  // From 1.
  int64_t epoch = 1;
  int64_t epochs = 1;
  uint64_t step = 0;
  int64_t examples = 0;
  // Spent on training, without the evaluations.
  double seconds = 0;
  // Of the whole run, if the size of the data is known.
  std::optional<double> fraction = {};
  // These two cover the epoch so far. Each batch is measured before it is trained on.
  std::optional<double> loss = {};
  std::optional<Evaluation> progressive = {};
  bool ends_epoch = false;
  // At the end of an epoch, if it was evaluated.
  std::optional<Evaluation> evaluation = {};
  // All of it in one line, for people.
  std::string text = {};
};

struct TrainResult {
  int64_t examples = 0;
  double seconds = 0;
  // The rows of all tables.
  int64_t keys = 0;
  // The mean over the last epoch, or over the best one under `patience`.
  std::optional<double> loss = {};
  uint64_t seed = 0;
  // The last that was run.
  int64_t epochs = 0;
  // Under `patience`. It is 0 if no epoch beat the model that the run began with.
  std::optional<int64_t> best_epoch = {};
  std::optional<Evaluation> progressive = {};
  // On `eval`, or on the held-out examples.
  std::optional<Evaluation> evaluation = {};
};

// In row-major order.
struct Matrix {
  int64_t rows = 0;
  int64_t width = 0;
  std::vector<float> values = {};
};

struct TableRows {
  // One for each row of `weights`.
  std::vector<uint64_t> keys = {};
  Matrix weights = {};
};

}  // namespace hedgerow::jobs
