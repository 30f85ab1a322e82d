#pragma once

#include <string>
#include <utility>
#include <vector>

#include "executor/passes/graph.h"

namespace hedgerow {

// The operator that writes a variable, if it is of that type. It lasts until the graph's next Add.
inline const OpDesc* Writer(const Graph& graph, const std::string& name, std::string_view type) {
  const OpDesc* op = graph.Producer(name);
  return op != nullptr && op->type == type ? op : nullptr;
}

// An operator that does some or all of the work of `original`, and reports errors as that one.
inline OpDesc StandIn(const OpDesc& original, std::string type, std::vector<std::string> inputs,
                      std::vector<std::string> outputs, Attributes attrs = {}) {
  return {std::move(type),
          std::move(inputs),
          std::move(outputs),
          std::move(attrs),
          original.name,
          original.location,
          original.origin.empty() ? original.type : original.origin,
          original.place};
}

}  // namespace hedgerow
