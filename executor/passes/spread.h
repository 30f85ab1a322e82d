#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "executor/passes/graph.h"

namespace hedgerow {

// What a rank holds of a variable, while several share each batch.
enum class Spread : uint8_t {
  kWhole,      // all of it, as every other rank does
  kByExample,  // the rows of its own examples
  kByKey,      // the rows of the keys that it owns
  kAddend,     // the sum or the mean over its own examples
};

using Spreads = std::map<std::string, Spread>;

// For a graph in which no pass has yet put internal operators. A skipped port is kWhole, and an
// operator is taken to read the total of a kAddend. Refuses feeds that are not batches, and
// operators that need more than a rank would have.
Spreads FindSpreads(const Graph& graph);

}  // namespace hedgerow
