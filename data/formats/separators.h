#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "data/read_options.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// Choosing the separator of delimited text.

// The separators that are recognised, the likeliest first.
inline constexpr std::string_view kUsualSeparators = "\t,;|";

// The separators to choose from: the one that the options give, or else the usual ones.
std::string AllowedSeparators(const FileOptions& options);

// The first lines of a file, cut at one separator.
struct Grid {
  char separator = ',';
  std::vector<std::vector<std::string>> rows;
  // The most usual number of cells, and how many rows have it.
  size_t width = 0;
  size_t agreeing = 0;
};

// For a new model's file: takes the separator that cuts about the most lines alike, and among those
// the one that gives the most cells. So a few bad lines do not decide, and neither do commas within
// the cells of other separators.
Grid CutAtBestSeparator(const std::vector<std::string>& lines, const std::string& separators);

// For a new model's file: the bare separator that cuts its first lines better than the usual ones
// do. Empty if there is none.
std::string_view BareSeparatorOf(const std::vector<std::string>& lines);
// The same for one line of a known table, whose rows have one of `widths` cells.
std::string_view BareSeparatorOf(std::string_view line, const proto::DataSchema& schema,
                                 std::initializer_list<size_t> widths);
// Whether the options leave room for one.
bool MayHaveBareSeparator(const FileOptions& options);

// For one record of a known table: takes a separator that gives one of `widths` cells, or else
// `fallback_width` cells, or else the most. The separator of the schema's training file wins a tie.
char ChooseSeparator(std::string_view record, std::string separators,
                     const proto::DataSchema& schema, std::initializer_list<size_t> widths,
                     size_t fallback_width = 0);

}  // namespace hedgerow
