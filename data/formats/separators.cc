#include "data/formats/separators.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "data/formats/cell_splitter.h"
#include "data/formats/dialects.h"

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

std::string_view BareSeparatorOf(const std::vector<std::string>& lines) {
  for (const std::string_view separator : kBareSeparators) {
    std::vector<std::string> rewritten(lines.size());
    size_t separated = 0;
    for (size_t i = 0; i < lines.size(); ++i) {
      if (!lines[i].contains(separator)) continue;
      ++separated;
      RewriteBareLine(lines[i], separator, rewritten[i]);
    }
    if (separated * 2 <= lines.size()) continue;
    // No text holds Hive's, but two colons also occur in names and in IPv6 addresses.
    if (separator == kHiveSeparator) return separator;
    const Grid bare = CutLines(rewritten, '\t');
    const Grid usual = CutAtBestSeparator(lines, std::string(kUsualSeparators));
    const auto has_cell_first = [&](const std::string& line) {
      return line.find_first_of(kUsualSeparators) < line.find(separator);
    };
    const bool is_wider = bare.width > usual.width && std::ranges::none_of(lines, has_cell_first);
    if (usual.agreeing < bare.agreeing || (usual.agreeing == bare.agreeing && is_wider))
      return separator;
  }
  return {};
}

std::string_view BareSeparatorOf(std::string_view line, const proto::DataSchema& schema,
                                 std::initializer_list<size_t> widths) {
  for (const std::string_view separator : kBareSeparators) {
    const size_t cells = CountBareCells(line, separator);
    if (cells == 1) continue;
    const bool fits = std::ranges::contains(widths, cells);
    const bool is_models = schema.file_separator() == separator;
    if (is_models && fits) return separator;
    size_t most = 0;
    bool usual_fits = false;
    for (const char usual : kUsualSeparators) {
      const size_t usual_cells = CountCells(line, usual);
      most = std::max(most, usual_cells);
      usual_fits = usual_fits || (usual_cells > 1 && std::ranges::contains(widths, usual_cells));
    }
    // It may be the only cell of a row.
    usual_fits = usual_fits || (separator == kTwoColons && std::ranges::contains(widths, 1));
    if (!usual_fits && (fits || is_models || cells > most)) return separator;
  }
  return {};
}

bool MayHaveBareSeparator(const FileOptions& options) {
  return !options.separator && options.format != "tsv";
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
    if (cells > 1 && std::ranges::contains(widths, cells)) return separator;
    // A bar that starts a title separates nothing.
    const bool only_leads = cells == 2 && CellSplitter(record, separator).Next().empty();
    const std::pair<bool, size_t> merit(cells > 1 && cells == fallback_width,
                                        only_leads ? 0 : cells);
    if (merit > best_merit) std::tie(best, best_merit) = std::pair(separator, merit);
  }
  return best;
}

}  // namespace hedgerow
