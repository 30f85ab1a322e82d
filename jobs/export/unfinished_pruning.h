#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "executor/passes/graph.h"
#include "framework/variable/scope.h"

namespace hedgerow {

// A timed schedule that has begun, and has yet to reach its ratio.
struct UnfinishedPruning {
  // The parameters that share its threshold.
  std::vector<std::string> names;
  double reached;
  double target;
  uint64_t steps_left;
};

// Those of the graph's `prune` operators, after `steps` steps. The scope is on the host.
std::vector<UnfinishedPruning> FindUnfinishedPruning(const Graph& graph, Scope& scope,
                                                     uint64_t steps);

}  // namespace hedgerow
