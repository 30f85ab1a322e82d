#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/batch_runner.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/checkpoint/saved_model.h"

// What several commands make of their flags for compiling and saving.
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

// --keep and --overwrite.
checkpoint::FolderOptions FolderFlags();
// Those and --deltas.
SaveOptions SaveFlags();
// --precision, for a serving export.
std::optional<RowPrecision> PrecisionFlag();

std::vector<std::string> SplitNames(const std::string& list);

}  // namespace hedgerow::cli
