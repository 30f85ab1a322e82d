#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "executor/passes/compile.h"
#include "proto/manifest.pb.h"

// Starting a model or taking up a saved one, for the command line and the library alike.
namespace hedgerow {

// From the system, and never 0.
uint64_t DrawSeed();

// The program of the model in `path`. Refuses operators that are not loaded, and overrides of its
// parameters but for their sparse form and, if it `may_train`, their optimizers.
Program SavedProgram(const proto::Manifest& saved, const std::string& path,
                     const std::vector<std::string>& overrides, bool may_train = false);

// For a run that goes on from `saved`, whose pruning masks and patterns stay in force.
void KeepSparsity(const proto::Manifest& saved, CompileOptions& options);

}  // namespace hedgerow
