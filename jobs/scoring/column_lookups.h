#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/passes/compile.h"
#include "jobs/metrics/unseen.h"

namespace hedgerow {

// Where a plan looks up the keys of the data's categorical columns.
struct ColumnLookups {
  // The keys of one group of columns.
  struct Feed {
    std::string name;
    // Its fields are `fields` of the columns, from this one on.
    size_t first_column = 0;
    size_t fields = 0;
    std::vector<std::string> tables = {};
    // A key that stands for no value.
    std::optional<uint64_t> padding = std::nullopt;
    // Where a step leaves each key's place among the distinct ones, and what each table gave for
    // those. Both are empty unless all of that is in this process's memory after the step.
    std::string index = {};
    std::vector<std::string> pulled = {};
  };

  ColumnLookups() = default;
  // Leaves out the columns whose keys reach no table as they are.
  ColumnLookups(const Plan& plan, const DataDesc& binding, const proto::DataSchema& schema);

  std::vector<Feed> feeds;
  // Their counts are 0.
  std::vector<UnseenColumn> columns;
};

}  // namespace hedgerow
