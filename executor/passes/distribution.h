#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "executor/passes/graph.h"

// The passes that turn a step of training into what each of several ranks runs. `home` is the kind
// of place in which the ranks keep their state, and between which their exchange moves data.
namespace hedgerow {

// What a rank holds of a variable, while several share each batch.
enum class Spread : uint8_t {
  kWhole,      // all of it, as every other rank does
  kByExample,  // the rows of its own examples
  kByKey,      // the rows of the keys that it owns
  kAddend,     // the sum or the mean over its own examples
};

using Spreads = std::map<std::string, Spread>;

// spread.cc: finds what a rank holds of each variable, in a graph with no internal operators yet. A
// skipped port is kWhole, and an operator that reads a kAddend gets its total. Refuses feeds that
// are not batches, and operators that need more than a rank would have.
Spreads FindSpreads(const Graph& graph);

struct Sharing {
  int ranks;
  Device home;
  // Whether a rank's feeds hold only its own examples, and not the whole batch. A fetch may then go
  // by example too.
  bool fed_shares = false;
  bool scoring = false;
};

// share_batches.cc, before DeduplicateKeys: gives each rank its share of the examples, and adds up
// over the ranks whatever sums over examples. Each rank ends with all of a fetch that does not go
// by example. Refuses a program whose result would differ from one rank's.
void ShareBatches(const std::vector<std::string>& fetches, const Sharing& sharing, Graph& graph);

// route_keys.cc, straight after DeduplicateKeys: sends keys and sparse gradients to their owners,
// and rows back.
void RouteKeys(Device home, Graph& graph);

// After placement: refuses state that lies elsewhere, of which the ranks would have a single copy.
void RequireStateAtHome(Device home, const Graph& graph);

}  // namespace hedgerow
