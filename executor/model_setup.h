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

// The program of the model in `path`. Refuses overrides of its parameters, and operators that are
// not loaded.
Program SavedProgram(const proto::Manifest& saved, const std::string& path,
                     const std::vector<std::string>& overrides);

// For a run that goes on from `saved`, whose pruning masks and patterns stay in force.
void KeepSparsity(const proto::Manifest& saved, CompileOptions& options);

}  // namespace hedgerow
