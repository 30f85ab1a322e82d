#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/checkpoint/saved_model.h"

namespace hedgerow {

// How a variable of model B differs from that of model A.
struct VariableDiff {
  std::string name;

  // Among the keys of a table, or the elements of a parameter, that both sides have.
  struct Values {
    int64_t differing = 0;
    double largest = 0;
  };
  Values weights = {};
  Values state = {};
  std::vector<std::string> state_on_one_side = {};

  // The rest is for tables. A waiting key that has earned its row is removed as the one and added
  // as the other.
  struct Keys {
    int64_t added = 0;
    int64_t removed = 0;
    int64_t changed = 0;

    int64_t total() const { return added + removed + changed; }
  };
  Keys rows = {};
  Keys waiting = {};
  int64_t counts = 0;
  int64_t ages = 0;
  bool clock_differs = false;
  bool precision_differs = false;
  // Of a parameter: which elements it stores, or how.
  bool pattern_differs = false;

  bool equal() const;
};

struct ModelDiff {
  // Those that differ among program, schema, seed, step, position, days_done, latest_day and
  // serving.
  std::vector<std::string> fields;
  std::vector<std::string> only_in_a;
  std::vector<std::string> only_in_b;
  // Variables that both have, but of another kind or shape.
  std::vector<std::string> reshaped;
  std::vector<VariableDiff> tables;
  std::vector<VariableDiff> parameters;

  bool equal() const;
};

// Compares contents: shards, deltas and how far each row lags behind lazy decay do not matter.
ModelDiff DiffModels(const SavedModel& a, const SavedModel& b);

}  // namespace hedgerow
