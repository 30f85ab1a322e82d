#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/data_pass.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/checkpoint/saved_model.h"

// What several commands make of their flags.
namespace hedgerow::cli {

// With --set applied.
Program ReadProgramFile(const std::string& path);

// --place and --disable_passes.
// Without --place, the places are those that `follow` asks for, or else the CPU.
CompileOptions CompileFlags(const Program* follow = nullptr);

// The same for scoring a model.
CompileOptions ScoringFlags(const SavedModel& saved);

// The same for a run that goes on from `saved`, whose pruning masks and patterns stay in force.
CompileOptions ResumeFlags(const Program& program, const std::optional<SavedModel>& saved);

// --keep and --deltas.
SaveOptions SaveFlags();
// --precision, for a serving export.
RowPrecision PrecisionFlag();

// Refuses two folders for models of which one lies in the other.
void RequireApart(const std::string& model, const std::string& other);
// Refuses a --cache in that model's folder, if one is named.
void RequireCacheOutside(const std::string& model);

std::vector<std::string> SplitNames(const std::string& list);

// The model's schema. If `model` is null or has none, it is empty.
proto::DataSchema ChooseSchema(const SavedModel* model);

// `flag` names the list of files in messages.
DataSource ListData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                    int64_t batch_size);
// The same for scoring, where a schema with no columns gets those that the format settles.
DataSource OpenData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                    int64_t batch_size);

// --holdout, or 0.
double HoldoutFlag();
// The same files, but only what training with that share leaves out. For 0, all of them.
DataSource HeldOutPart(DataSource source, double share);

// --seed, where 0 draws one and says so.
uint64_t ChooseSeed();

// Nothing for an empty path.
std::optional<SavedModel> OpenModel(const std::string& path);
// Refuses ranks that have opened different models.
void RequireSameModel(const SavedModel& saved);

// --load_missing_parameter_strategy.
MissingParameter MissingFlag();
// Loads the variables under it.
void LoadModel(const SavedModel& saved, SavedModel::Parts parts, Model& model);

// A new model for the plan, or one with all of the state of `saved`. A saved model keeps its seed
// unless --seed is given. A new one takes what it can from --warm_start.
std::unique_ptr<Model> StartModel(const Plan& plan, const std::optional<SavedModel>& saved);

}  // namespace hedgerow::cli
