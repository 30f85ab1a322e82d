#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jobs/training/trainer.h"
#include "tests/gpu/harness.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {

// Trains and scores shipped models on a synthetic log.
class GpuTrainingTest : public GpuTest {
 protected:
  struct Trained {
    std::unique_ptr<Model> model;
    TrainProgress progress;
  };

  void WriteLog(int64_t rows, int64_t batch_size);
  // `name` is that of a file in models/, and `overrides` are as for --set.
  static Program Shipped(const std::string& name, const std::vector<std::string>& overrides = {});

  Trained Train(const Program& program, const CompileOptions& options,
                EpochPlan schedule = {}) const;
  std::vector<float> Predict(const Program& program, Model& model,
                             const CompileOptions& options) const;

  TempFolder folder_;
  Dataset source_;
};

}  // namespace hedgerow::testing
