#pragma once

#include <optional>
#include <string>

#include "executor/data_pass.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

struct TrainProgress {
  // From 1.
  int64_t epoch = 0;
  // Over all epochs so far.
  int64_t examples = 0;
  // Of the whole run, if the size of the data is known.
  std::optional<double> fraction;
  // The epoch's mean, each batch's taken before it was trained on. A log_loss that is summed over
  // the batch is given per example. Nothing for a program without `train`.
  std::optional<double> loss;
};

// Trains a program's model on data files.
class Trainer {
 public:
  // `options` gives the place and the passes. Refuses a program that does not train.
  Trainer(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return plan_; }

  // Calls `report` after each step, and returns the last report.
  TrainProgress Train(Model& model, const DataSource& source, int64_t epochs,
                      FunctionRef<void(const TrainProgress&)> report) const;

 private:
  Plan plan_;
  DataDesc binding_;
  std::string loss_;
  bool loss_is_summed_ = false;
};

}  // namespace hedgerow
