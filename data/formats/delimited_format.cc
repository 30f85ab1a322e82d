// The delimited formats, and what the first lines of a new model's file show of its columns.
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "data/cells.h"
#include "data/features/schema_check.h"
#include "data/formats/cell_splitter.h"
#include "data/formats/criteo.h"
#include "data/formats/delimited.h"
#include "data/formats/delimited_lines.h"
#include "data/formats/dialects.h"
#include "data/formats/separators.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t kDescribedLines = 100;
constexpr size_t kDescribedBytes = size_t{4} << 20;

// What a row's cells show, held against the rows below it.
struct RowSigns {
  // Names of labels and those that the user has mentioned.
  int known_names = 0;
  // Some cell is a number, or like others in its column.
  bool has_value = false;
};

RowSigns SignsOf(const Grid& grid, size_t row, const std::vector<std::string>& expected) {
  const Cells& cells = grid.rows[row];
  const auto is_truth_word = [](const std::string& cell) {
    return ParseTruth(cell) && !ParseWideNumber(cell);
  };
  RowSigns signs;
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string& cell = cells[column];
    if (cell.empty()) continue;
    const bool is_truth = is_truth_word(cell);
    const auto has_its_like = [&](const Cells& other) {
      return other.size() == cells.size() &&
             (other[column] == cell || (is_truth && is_truth_word(other[column]))) &&
             other != cells;
    };
    const auto is_cell = [&](std::string_view name) { return EqualIgnoringCase(name, cell); };
    if (ParseWideNumber(cell) ||
        std::ranges::any_of(std::span(grid.rows).subspan(row + 1), has_its_like)) {
      signs.has_value = true;
    } else if (std::ranges::any_of(kUsualLabelNames, is_cell) ||
               std::ranges::any_of(expected, is_cell)) {
      ++signs.known_names;
    }
  }
  return signs;
}

size_t FilledCells(const Cells& cells) { return cells.size() - std::ranges::count(cells, ""); }

// Whether a row of words differs from those below it as a header would: a column holds only
// numbers there, or a few values over and over, or a cell is a usual name.
bool StandsOut(const Grid& grid, size_t row) {
  const Cells& cells = grid.rows[row];
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string name = LowerCase(cells[column]);
    if (name == "user" || name == "item" || name == "id" || name.ends_with("_id")) return true;
    std::set<std::string_view> values;
    size_t filled = 0;
    for (const Cells& other : std::span(grid.rows).subspan(row + 1)) {
      if (other.size() != cells.size() || IsMissing(other[column])) continue;
      values.insert(other[column]);
      ++filled;
    }
    const auto is_value = [](std::string_view cell) {
      return ParseWideNumber(cell) || ParseTruth(cell);
    };
    if (!name.empty() && filled > 0 &&
        (values.size() * 4 <= filled || std::ranges::all_of(values, is_value))) {
      return true;
    }
  }
  return false;
}

// The header's row, if there is one above the first example.
std::optional<size_t> FindHeaderRow(const Grid& grid, const std::vector<std::string>& expected,
                                    std::optional<bool> wanted) {
  if (wanted == false) return std::nullopt;
  const size_t searched = std::min<size_t>(grid.rows.size(), kMostTitleLines + 1);
  std::optional<size_t> first;
  RowSigns first_signs;
  for (size_t row = 0; row < searched; ++row) {
    const Cells& cells = grid.rows[row];
    const RowSigns signs = SignsOf(grid, row, expected);
    const bool is_wide = FilledCells(cells) > 1 && FilledCells(cells) * 2 > grid.width;
    // The rows below a header may all be wrong, or all end in one more separator.
    if (cells.size() != grid.width && (!is_wide || signs.known_names == 0)) continue;
    if (grid.width > 1 && signs.known_names == 0 && !is_wide && MayBeTitle(cells, grid.width))
      continue;
    if (first) {
      // A title may happen to have as many commas as the header.
      if (signs.known_names > first_signs.known_names && !signs.has_value) return row;
      break;
    }
    first = row;
    first_signs = signs;
  }
  if (wanted == true || !first || first_signs.known_names > 0) return first;
  // Whoever gives all columns by number has most likely a file that does not name them.
  const bool by_number = !expected.empty() && std::ranges::all_of(expected, IsDigits);
  return !first_signs.has_value && (!by_number || StandsOut(grid, *first)) ? first : std::nullopt;
}

// Whether the last column of a file with no header is only a separator at the end of each row. It
// may also be one that is seldom filled, so this reads on.
bool RowsEndInSeparator(const Grid& grid, DelimitedLines& text) {
  constexpr size_t kLines = 10'000;
  const auto fills_last = [&](const Cells& cells) {
    return cells.size() == grid.width && !cells.back().empty();
  };
  if (grid.width < 3 || grid.agreeing < 2 || std::ranges::any_of(grid.rows, fills_last))
    return false;
  text.SetLayout(grid.separator, grid.width);
  for (size_t lines = grid.rows.size(), bytes = 0; lines < kLines && bytes < kDescribedBytes;
       ++lines) {
    const std::optional<std::string_view> record = ReadRecord(text);
    if (!record) break;
    if (fills_last(SplitCells(*record, grid.separator))) return false;
    bytes += record->size();
  }
  return true;
}

void NameColumns(const Cells& header, proto::DataSchema& schema) {
  std::map<std::string_view, size_t> seen;
  for (const std::string& name : header) {
    RequireText(name);
    const auto [earlier, is_new] = seen.try_emplace(name, schema.file_column_size());
    Require(is_new || name.empty(), "columns ", earlier->second + 1, " and ",
            schema.file_column_size() + 1, " of the header are both called ", Quoted{name});
    schema.add_file_column(name);
  }
  schema.set_header(true);
}

// The first line below any titles decides, or if that is a bad one, most of the others.
bool IsCriteoLog(const std::vector<std::string>& lines, char separator) {
  int64_t bad = 0;
  int64_t good = 0;
  for (const std::string& line : lines) {
    Cells cells = SplitCells(line, separator);
    if (cells.size() == criteo::kColumns + 1 && cells.back().empty()) cells.pop_back();
    if (IsCriteoExample(cells, separator) || (separator == '\t' && IsCriteoHeader(cells))) {
      if (++good > 2 * bad) return true;
    } else if (!IsEmptyRow(line, kUsualSeparators) && !MayBeTitle(cells, criteo::kColumns)) {
      const bool may_be_header = std::set(cells.begin(), cells.end()).size() == cells.size();
      if (good == 0 && cells.size() == criteo::kColumns && may_be_header) return false;
      ++bad;
    }
  }
  return false;
}

std::vector<std::string> FirstRecords(DelimitedLines& text) {
  std::vector<std::string> records;
  for (size_t bytes = 0; records.size() < kDescribedLines && bytes < kDescribedBytes;) {
    const std::optional<std::string_view> record = ReadRecord(text);
    if (!record) break;
    if (IsEmptyRow(*record, text.separators()) || NamesSeparator(*record)) continue;
    if (records.empty()) {
      WithContext(StrCat(text.lines().name(), ":", text.number()), [&] { RequireText(*record); });
    }
    bytes += records.emplace_back(*record).size();
  }
  Require(!records.empty(), text.lines().name(), " holds no examples");
  return records;
}

std::string_view FindBareSeparator(const FileRequest& request) {
  if (request.options.separator == kHiveSeparator.front()) return kHiveSeparator;
  if (!MayHaveBareSeparator(request.options)) return {};
  LineReader reader(OpenDataFile(request.file_system, request.file, request.access),
                    request.options.encoding, limits::kDataLineBytes);
  std::vector<std::string> lines;
  for (size_t bytes = 0; lines.size() < kDescribedLines && bytes < kDescribedBytes;) {
    const std::optional<std::string_view> line = ReadRecord(reader);
    if (!line) break;
    if (!IsEmptyRow(*line, kUsualSeparators)) bytes += lines.emplace_back(*line).size();
  }
  return BareSeparatorOf(lines);
}

bool HasCriteoLines(const std::vector<std::string>& lines) {
  return std::ranges::any_of(kUsualSeparators,
                             [&](char separator) { return IsCriteoLog(lines, separator); });
}

void DescribeCriteo(const FileRequest& /*request*/, const std::vector<std::string>& /*expected*/,
                    proto::DataSchema& schema) {
  schema = CriteoSchema();
}

void DescribeDelimited(const FileRequest& request, const std::vector<std::string>& expected,
                       proto::DataSchema& schema) {
  const std::string_view bare = FindBareSeparator(request);
  DelimitedLines text(request);
  if (!bare.empty()) text.SetBareSeparator(bare);
  const std::string separators = text.separators();
  const Grid grid = CutAtBestSeparator(FirstRecords(text), separators);
  Require(grid.width <= kMostColumns, text.lines().name(), ": it has more than the limit of ",
          kMostColumns, " columns");
  schema.set_format(grid.separator == '\t' && grid.width > 1 && bare.empty() ? "tsv" : "csv");
  if (!bare.empty()) schema.set_file_separator(std::string(bare));
  if (grid.width > 1 && grid.separator != '\t' && grid.separator != ',')
    schema.set_file_separator(std::string(1, grid.separator));
  if (request.options.decimal == ',') schema.set_decimal_comma(true);
  if (const std::optional<size_t> row = FindHeaderRow(grid, expected, request.options.header)) {
    return WithContext(text.lines().name(), [&] { NameColumns(grid.rows[*row], schema); });
  }
  const size_t width = grid.width - (RowsEndInSeparator(grid, text) ? 1 : 0);
  for (size_t column = 1; column <= width; ++column) schema.add_file_column(StrCat(column));
}

HEDGEROW_REGISTER_FORMAT("csv", {.family = DataFormat::Family::kTable,
                                 .open = OpenDelimited,
                                 .describe = DescribeDelimited});
HEDGEROW_REGISTER_FORMAT("tsv", {.family = DataFormat::Family::kTable,
                                 .open = OpenDelimited,
                                 .describe = DescribeDelimited});
HEDGEROW_REGISTER_FORMAT(criteo::kFormat, {.family = DataFormat::Family::kTable,
                                           .has_lines = HasCriteoLines,
                                           .priority = 1,
                                           .open = OpenDelimited,
                                           .describe = DescribeCriteo});

}  // namespace

bool MayBeTitle(const Cells& cells, size_t width) {
  const size_t filled = FilledCells(cells);
  const auto first =
      std::ranges::find_if(cells, [](const std::string& cell) { return !cell.empty(); });
  const bool starts_like_data =
      first == cells.end() || ParseWideNumber(*first) || ParseTruth(*first);
  return !starts_like_data &&
         (filled == 1 ? width > 2 || cells.size() < width : filled == 2 && width > 4);
}

}  // namespace hedgerow
