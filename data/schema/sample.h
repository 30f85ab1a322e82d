#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/row_scan.h"
#include "data/schema/request.h"

namespace hedgerow {

// The sample is limited by size and not by time, so that a pipe gives the same one as its file.
inline constexpr int64_t kSampleRows = 10'000;
inline constexpr int64_t kSampleBytes = 32 << 20;

struct ColumnSample {
  // Its cells or, in lists, their items, without spaces around them and without the empty ones.
  std::vector<std::string> texts;
  // How many rows gave those.
  int64_t rows = 0;
  int64_t longest = 0;
  // The format itself gave a list.
  bool is_list = false;
  // Some item's value is not 1.
  bool has_values = false;
  bool commas_may_be_decimal = false;
};

// The first rows of the first file that has any and, while they are few, of the next files.
struct Sample {
  std::map<std::string, ColumnSample, std::less<>> columns;
  int64_t rows = 0;
  // No example of any file is left out.
  bool whole = false;

  // An empty one for a column that it lacks.
  const ColumnSample& Of(std::string_view column) const;
};

// Scans one of the request's files with no column of `schema`, so that all cells but those of
// `sources` come as a row's others. It makes no notes, as training will make them.
void ScanColumns(const SchemaRequest& request, const DataFile& file,
                 const proto::DataSchema& schema, const ColumnIndex& sources, Access access,
                 bool skip_bad, FunctionRef<bool(const Row& row, int64_t number)> take,
                 const std::function<void(const std::string&)>& skipped = nullptr);

// Gives `take` the texts of a cell, as ColumnSample has them.
void ForEachText(const Cell& cell, FunctionRef<void(std::string_view text)> take);

// Leaves out bad rows, which training reports. Refuses data with no example. In a table that does
// not list its columns, it also seeks those that the flags name and the first rows lack.
Sample TakeSample(const SchemaRequest& request, const proto::DataSchema& schema);

}  // namespace hedgerow
