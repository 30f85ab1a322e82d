#pragma once

#include <memory>
#include <optional>
#include <string>
#include "executor/passes/compile.h"
#include "executor/state/model.h"
#include "framework/checkpoint/model_writer.h"

// Starts or loads the model that the flags name.
namespace hedgerow::cli {

// --seed, where 0 draws one and says so.
uint64_t ChooseSeed();

// Nothing for an empty path.
std::optional<SavedModel> OpenModel(const std::string& path);
// Refuses ranks that have opened different models.
void RequireSameModel(const SavedModel& saved);

// Gives `manifest` the history of `saved`, or else of the `donor` of
// --warm_start, and lets `writer` replace that model. Refuses an --out that holds another which may
// not be replaced.
void TakeOver(const std::optional<SavedModel>& saved, const std::optional<SavedModel>& donor,
              std::optional<ModelWriter>& writer, proto::Manifest& manifest);

// --load_missing_parameter_strategy.
MissingParameter MissingFlag();
// Loads the variables under it.
void LoadModel(const SavedModel& saved, SavedModel::Parts parts, Model& model);

// A new model for the plan, or one with all of the state of `saved`. A saved model keeps its seed
// unless --seed is given. A new one takes what it can from --warm_start.
std::unique_ptr<Model> StartModel(const Plan& plan, const std::optional<SavedModel>& saved);

}  // namespace hedgerow::cli
