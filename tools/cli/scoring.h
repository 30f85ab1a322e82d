#pragma once

#include <string>

#include "executor/scorer.h"
#include "framework/checkpoint/saved_model.h"

namespace hedgerow::cli {

// A saved model and the data of --data, ready to score.
struct Scoring {
  explicit Scoring(const std::string& path) : Scoring(SavedModel(LocalFileSystem(), path), path) {}

  Scoring(const SavedModel& saved, const std::string& path);

  DataSource data;
  Scorer scorer;
  Model model;
};

}  // namespace hedgerow::cli
