#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/state/model.h"

namespace hedgerow::testing {

// Programs with every kind of state, and little of each.
std::vector<std::string> SmallPrograms();

// Null if its state is large. A program may ask for gigabytes, and that is no finding.
std::unique_ptr<Model> SmallModel(const Graph& graph);

}  // namespace hedgerow::testing
