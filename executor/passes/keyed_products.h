#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/passes/graph.h"

// The pass `keyed_products`: a layer whose input holds the rows of each field side by side
// multiplies each distinct row once. It looks at the graph before the other optional passes, and
// changes it after them, so that they have no say in its bits.
namespace hedgerow {

// A matrix whose columns, from `first` on, are `fields` runs of `width` that depend only on the ids
// of a field and their values.
struct KeyedInput {
  std::string ids;
  std::string values;
  int64_t first = 0;
  int64_t fields = 0;
  int64_t width = 0;
  // The gradients for it whose fields are read only to be summed by key, and for each whether its
  // other columns are read at all.
  std::map<std::string, bool> summed_gradients = {};
};

using KeyedInputs = std::map<std::string, KeyedInput>;

KeyedInputs FindKeyedInputs(const std::vector<std::string>& fetches, const Graph& graph);

void UseKeyedProducts(const KeyedInputs& inputs, Graph& graph);

}  // namespace hedgerow
