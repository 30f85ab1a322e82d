#pragma once

#include "framework/tensor/lod_tensor.h"
#include "jobs/setup/model_state.h"

// The jobs on a model that may be in memory. The command and the library's Model both call them.
// Those that take a const model may run side by side.
namespace hedgerow::jobs {

// If these two fail or are cancelled, a model that `is_kept` has the steps that were taken; after
// `daily` it is as its folder has it. Data that is refused before the first step leaves no trace.
TrainResult Train(ModelState& model, const Data& data, const TrainOptions& options,
                  const RunOptions& run);
TrainResult Daily(ModelState& model, const Data& data, const TrainOptions& options,
                  const RunOptions& run);

Evaluation Evaluate(const ModelState& model, const Data& data, const EvalOptions& options,
                    const RunOptions& run);

struct ScoredBatch {
  int64_t examples;
  // Each fetched variable, with a row for each example.
  std::span<const LoDTensor* const> values;
  // An example's cell in one of the columns of PredictOptions::ids.
  FunctionRef<std::string_view(int64_t example, size_t column)> id;
};

// Gives `take` the batches in order. Of several ranks, only the leader gets them.
void Predict(const ModelState& model, const Data& data, const PredictOptions& options,
             const RunOptions& run, FunctionRef<void(const ScoredBatch&)> take);

Report Export(ModelState& model, const ExportOptions& options, const RunOptions& run);

// Runs a job that needs a folder, on a private copy of the model. If it `edits`, the model becomes
// what the job leaves there.
Report RunOnCopy(ModelState& model, bool edits, FunctionRef<Report(const std::string&)> job);

// A table, or a dense parameter, whose keys count its rows. "" names the only table. With `keys`,
// it gives those rows in that order, and NaNs for a key that has none.
TableRows ReadRows(const ModelState& model, const std::string& name,
                   const std::vector<uint64_t>* keys);

}  // namespace hedgerow::jobs
