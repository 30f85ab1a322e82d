#pragma once

#include <set>
#include <string>

#include "executor/passes/graph.h"

namespace hedgerow {

// The parameters that some product could multiply by in integers.
std::set<std::string> LayerWeights(const Graph& graph);

// For scoring on the CPU: makes the products with those parameters integer ones.
void UseIntegerProducts(const std::set<std::string>& parameters, Graph& graph);

}  // namespace hedgerow
