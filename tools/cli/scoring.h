#pragma once

#include <memory>
#include <string>

#include "executor/batch_runner.h"
#include "framework/checkpoint/saved_model.h"

namespace hedgerow::cli {

// A saved model and the data of --data, ready to score.
struct Scoring {
  explicit Scoring(const std::string& path);

  // Only the weights that the plan reads.
  std::unique_ptr<Model> Load(const Plan& plan) const;

  SavedModel saved;
  Dataset data;
  Program program;
  CompileOptions options;
};

}  // namespace hedgerow::cli
