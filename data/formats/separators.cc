#include "data/formats/separators.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "data/formats/cell_splitter.h"

namespace hedgerow {
namespace {

Grid CutLines(const std::vector<std::string>& lines, char separator) {
  Grid grid = {.separator = separator, .rows = {}};
  std::map<size_t, size_t> widths;
  for (const std::string& line : lines)
    ++widths[grid.rows.emplace_back(SplitCells(line, separator)).size()];
  for (const auto& [width, rows] : widths) {
    if (width > 1 && rows >= grid.agreeing)
      std::tie(grid.width, grid.agreeing) = std::pair(width, rows);
  }
  grid.width = std::max<size_t>(grid.width, 1);
  return grid;
}

}  // namespace

std::string AllowedSeparators(const FileOptions& options) {
  if (options.separator) return {*options.separator};
  return std::string(options.format == "tsv" ? "\t" : kUsualSeparators);
}

Grid CutAtBestSeparator(const std::vector<std::string>& lines, const std::string& separators) {
  std::vector<Grid> grids;
  for (const char separator : separators) grids.push_back(CutLines(lines, separator));
  const size_t most = std::ranges::max_element(grids, {}, &Grid::agreeing)->agreeing;
  const auto merit = [&](const Grid& grid) {
    const bool is_regular = grid.agreeing * 10 >= most * 9;
    const auto first =
        std::ranges::find_if(grid.rows, [&](const auto& row) { return row.size() > 1; });
    const bool fits_first = first != grid.rows.end() && first->size() == grid.width;
    const auto earliness = grid.rows.end() - first;
    return std::tuple(is_regular, fits_first, fits_first ? earliness : 0, grid.separator == '\t',
                      grid.width);
  };
  return *std::ranges::max_element(grids, {}, merit);
}

char ChooseSeparator(std::string_view record, std::string separators,
                     const proto::DataSchema& schema, std::initializer_list<size_t> widths,
                     size_t fallback_width) {
  const auto prefer = [&](char separator) {
    const auto found = std::ranges::find(separators, separator);
    if (found != separators.end()) std::rotate(separators.begin(), found, found + 1);
  };
  if (schema.format() == "csv") prefer(',');
  if (schema.file_separator().size() == 1) prefer(schema.file_separator().front());

  char best = separators.front();
  std::pair<bool, size_t> best_merit;
  for (const char separator : separators) {
    const size_t cells = CountCells(record, separator);
    // A record of one cell does not show its separator.
    if (cells > 1 && std::ranges::count(widths, cells) > 0) return separator;
    // A bar that starts a title separates nothing.
    const bool only_leads = cells == 2 && CellSplitter(record, separator).Next().empty();
    const std::pair<bool, size_t> merit(cells > 1 && cells == fallback_width,
                                        only_leads ? 0 : cells);
    if (merit > best_merit) std::tie(best, best_merit) = std::pair(separator, merit);
  }
  return best;
}

}  // namespace hedgerow
