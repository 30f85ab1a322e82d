#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/variable/variable.h"
#include "kernels/cpu/function_ref.h"

// A variable as a list of keys and their weights. A dense parameter's keys are the numbers of its
// rows, from 0.
namespace hedgerow {

struct Rows {
  int64_t width = 0;
  std::vector<uint64_t> keys = {};
  std::vector<float> weights = {};
};

// Takes the next bytes of an export.
using ByteSink = FunctionRef<void(std::string_view)>;

int64_t RowWidth(const Variable& variable);
int64_t RowCount(const Variable& variable);

// Visits the rows in rising order of unsigned key, with the weights that a lookup would read.
void ForEachRow(const Variable& variable,
                FunctionRef<void(uint64_t key, std::span<const float> weights)> visit);

// The same for these keys, in their order. It skips those that have no row.
void ForEachRowOf(const Variable& variable, std::span<const uint64_t> keys,
                  FunctionRef<void(size_t index, std::span<const float> weights)> visit);

// Refuses a key that comes twice. `where` names the place of the row with that index.
void RequireDistinct(std::span<const uint64_t> keys, FunctionRef<std::string(size_t)> where);

struct ImportCounts {
  int64_t added = 0;
  int64_t replaced = 0;
};

// Sets the weights of distinct keys, or refuses and changes nothing. They are rounded to a table's
// precision. A row that exists keeps its count, age and state, and a new one counts as seen today,
// an unknown number of times.
// `head` is the table of which the variable is a part, if it is one.
ImportCounts PutRows(const Rows& rows, Variable& variable, const Table* head);

}  // namespace hedgerow
