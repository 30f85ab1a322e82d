#pragma once

#include <string>

#include "executor/program/program.h"
#include "framework/checkpoint/saved_model.h"

// Joins what the flags of a training run say with what its model remembers, and tells the user.
namespace hedgerow::cli {

// The head of that folder, or the run that was cut short beside it if --train has that run's files.
SavedModel OpenResumed(const std::string& folder);

// Sets the program and the settings of `manifest`, which has the history of the `resumed` model or
// of the `donor` of a warm start. Either may be null.
Program ChooseProgramAndSettings(const std::string& name_or_path, const proto::Manifest* resumed,
                                 const proto::Manifest* donor, proto::Manifest& manifest);

}  // namespace hedgerow::cli
