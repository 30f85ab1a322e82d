#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "framework/table/table.h"

namespace hedgerow::testing {

std::unique_ptr<Table> MakeTable(int64_t width, int64_t shards, uint32_t count_filter = 1,
                                 const std::vector<StateSpec>& states = {});

// Draws each weight of a new row uniformly from [-1, 1].
RowSource UniformRows(uint64_t seed = 1);

// Distinct keys that look random.
std::vector<uint64_t> RandomKeys(int64_t count, uint64_t seed);

// Counts one occurrence of each of the distinct keys, with new rows from UniformRows().
RowLocations See(Table& table, const std::vector<uint64_t>& keys);

struct KeyContents {
  uint32_t count = 0;
  // Of the weights and all state. A waiting key has none.
  std::vector<uint32_t> bits = {};

  bool operator==(const KeyContents&) const = default;
};

std::map<uint64_t, KeyContents> ContentsOf(const Table& table);

}  // namespace hedgerow::testing
