#pragma once

#include <string>
#include <vector>

#include "executor/state/model.h"
#include "framework/checkpoint/saved_model.h"

namespace hedgerow {

// Each entry is a variable's name, with any remark after it in brackets.
struct WarmStartReport {
  std::vector<std::string> loaded;
  // The program's variables that are not loaded.
  std::vector<std::string> initialised;
  // The saved variables that were of no use.
  std::vector<std::string> ignored;
};

// Gives a new model each saved variable whose name, kind and shape match, with the slices of state
// that both have. Tables keep their counts, ages and clocks; the step and the seed are not loaded.
// The other variables count as missing.
WarmStartReport WarmStart(const SavedModel& saved, Model& model,
                          MissingParameter strategy = MissingParameter::kRand);

}  // namespace hedgerow
