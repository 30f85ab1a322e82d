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

Report Explain(const ModelState& model, const Data& data, const ExplainOptions& options,
               const RunOptions& run);

// Takes a batch, and each fetched variable with a row for each example.
using TakeScores = FunctionRef<void(const Batch&, std::span<const LoDTensor* const>)>;

// Gives `take` the batches in order. Of several ranks, only the leader gets them.
void Predict(const ModelState& model, const Data& data, const PredictOptions& options,
             const RunOptions& run, TakeScores take);
// The same as tab-separated lines, in one piece of the report for each batch.
Report PredictAsText(const ModelState& model, const Data& data, const PredictTextOptions& options,
                     const RunOptions& run);

// What `hedgerow schema` prints of it.
std::string SchemaText(const ModelState& model);

Report Export(ModelState& model, const ExportOptions& options, const RunOptions& run);

// A table, or a dense parameter, whose keys count its rows. "" names the only table. With `keys`,
// it gives those rows in that order, and NaNs for a key that has none.
TableRows ReadRows(const ModelState& model, const std::string& name,
                   const std::vector<uint64_t>* keys);

}  // namespace hedgerow::jobs
