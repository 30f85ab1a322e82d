#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/batch_runner.h"
#include "executor/program/program.h"
#include "proto/manifest.pb.h"

// What a model remembers of the user's choices and of its past, and hands on to its next run.
namespace hedgerow {

// The program of the model in `path`. Refuses operators that are not loaded, and overrides of its
// parameters but for their sparse form and, if it `may_train`, their optimizers.
Program SavedProgram(const proto::Manifest& saved, const std::string& path,
                     const std::vector<std::string>& overrides, bool may_train = false);

// Gives the manifest of a run that goes on from `saved` its logs, days, last export and settings.
void KeepHistory(const proto::Manifest& saved, proto::Manifest& next);
// The same for a warm start. Unless the new model takes the old one's place, the only setting that
// it keeps is the held-out share.
void InheritHistory(const proto::Manifest& donor, bool in_place, proto::Manifest& next);

// For any run but `daily`, which alone knows how far the day has come.
void RequireNoOpenDay(const proto::Manifest& saved, const std::string& path);

// The overrides of `before` and then those of `now`, without the last ones that `now` makes idle.
std::vector<std::string> JoinOverrides(std::vector<std::string> before,
                                       const std::vector<std::string>& now);
std::string PathOfOverride(std::string_view assignment);

// Makes it the manifest's program, and adds its overrides to those of the settings. Clear those
// first, unless the program was made from the manifest's own.
void SetProgram(const Program& program, proto::Manifest& manifest);
void ForgetOverrides(proto::Manifest& manifest);

// The lines of PrintProgram that differ, each after "- " or "+ ".
std::vector<std::string> ProgramChanges(const proto::ProgramDesc& before,
                                        const proto::ProgramDesc& now);

// What a run is told. Each that is left out is as the model has it.
struct ReadingChoices {
  std::optional<double> holdout = std::nullopt;
  std::optional<int64_t> batch_size = std::nullopt;
  std::optional<int64_t> shuffle_buffer = std::nullopt;
  std::string stop_on = {};
};
void Choose(const ReadingChoices& choices, proto::Manifest& manifest);
// Sets the batch size and the sampling.
void ApplySettings(const proto::Settings& settings, const Program& program, Dataset& source);

// Who may read all of the files.
Readers ReadersOf(const Dataset& source);

}  // namespace hedgerow
