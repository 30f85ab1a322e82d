#pragma once

#include <memory>
#include <string>

#include "executor/data_pass.h"
#include "framework/checkpoint/saved_model.h"

namespace hedgerow::cli {

// A saved model and the data of --data, ready to score.
struct Scoring {
  explicit Scoring(const std::string& path);

  // Only the weights that the plan reads.
  std::unique_ptr<Model> Load(const Plan& plan) const;

  SavedModel saved;
  DataSource data;
  Program program;
  CompileOptions options;
};

}  // namespace hedgerow::cli
