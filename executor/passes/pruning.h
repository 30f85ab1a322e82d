#pragma once

#include <string>
#include <vector>

#include "executor/passes/graph.h"

namespace hedgerow {

// Before AddHooks: gives each parameter of `masked` that nothing masks a hook that only holds its
// mask. Other names are ignored.
void HoldMasks(const std::vector<std::string>& masked, Graph& graph);

// After AddHooks: makes one `prune` operator of those of each group, where the last of them stood.
// Refuses two timed schedules for one parameter.
void JoinPruningGroups(Graph& graph);

}  // namespace hedgerow
