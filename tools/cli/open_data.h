#pragma once

#include <optional>
#include <string>
#include "executor/batch_runner.h"
#include "framework/checkpoint/saved_model.h"

// Opens the data that the flags name.
namespace hedgerow::cli {

// The model's schema. If `model` is null or has none, it is empty.
proto::DataSchema ChooseSchema(const SavedModel* model);

// `flag` names the list of files in messages. Finding copies takes reading them, so `daily`, which
// knows them anyway, `keeps_copies`.
Dataset ListData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                 int64_t batch_size, bool keeps_copies = false);
// The same for scoring, where a schema with no columns gets those that the format settles.
Dataset OpenData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                 int64_t batch_size);

std::optional<double> HoldoutFlag();
// The same files, but only what training with that share leaves out. For 0, all of them.
Dataset HeldOutPart(Dataset source, double share);
// The same for --holdout. Refuses rows that the model has been trained on.
Dataset HeldOutPart(const Dataset& source, const SavedModel& model);

}  // namespace hedgerow::cli
