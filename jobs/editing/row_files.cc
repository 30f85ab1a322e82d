#include "jobs/editing/row_files.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/cells.h"
#include "data/line_reader.h"
#include "data/source.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "jobs/editing/keys.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/rows_npy.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

bool IsNpy(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && EqualIgnoringCase(path.substr(dot), ".npy");
}

using CellList = std::vector<std::string_view>;

// Commas separate only in a line with no tab or semicolon, so a decimal comma is never misread.
void SplitCells(std::string_view line, CellList& cells) {
  const auto has = [&](char byte) { return line.contains(byte); };
  std::string_view separators = " \t";
  if (has(';')) {
    separators = ";";
  } else if (has(',') && !has('\t')) {
    separators = ",";
  }
  cells.clear();
  for (size_t begin = 0; begin <= line.size();) {
    const size_t end = std::min(line.find_first_of(separators, begin), line.size());
    std::string_view cell = Trim(line.substr(begin, end - begin));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = Trim(cell.substr(1, cell.size() - 2));
    }
    if (!cell.empty() || separators.size() == 1) cells.push_back(cell);
    begin = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

// A header has no numbers, unless they number its columns. So a row with a damaged key is not one.
bool IsHeader(const CellList& cells) {
  if (cells[0].find_first_of("+-.0123456789") == 0) return false;
  const auto numbered_from = [&](size_t first) {
    for (size_t i = 1; i < cells.size(); ++i) {
      if (cells[i] != std::to_string(first + i - 1)) return false;
    }
    return true;
  };
  return cells.size() == 1 || !ParseNumber(cells[1]) || numbered_from(0) || numbered_from(1);
}

// Gives the lines of a file that hold keys.
class KeyedLines {
 public:
  KeyedLines(FileSystem& files, const std::string& path)
      : lines_(files, path, limits::kFeedLineBytes) {}

  // `visit` gets the key and the cells after it. Errors gain the file and the line.
  void ForEach(FunctionRef<void(uint64_t, std::span<const std::string_view>)> visit) {
    while (const std::optional<std::string_view> line = Next()) {
      try {
        if (!TakeCells(*line)) continue;
        visit(ParseKey(cells_[0]), std::span(cells_).subspan(1));
        has_keys_ = true;
      } catch (...) {
        RethrowWithContext(Where(line_number()));
      }
    }
    Require(has_keys_, lines_.name(), ": the file holds no keys");
  }

  int64_t line_number() const { return lines_.number(); }
  std::string Where(int64_t line) const { return StrCat(lines_.name(), ":", line); }

 private:
  std::optional<std::string_view> Next() {
    for (;; lines_.Refill()) {
      const std::optional<std::string_view> line = lines_.Take();
      if (line || lines_.ended()) return line;
    }
  }

  bool TakeCells(std::string_view line) {
    RequireText(line);
    SplitCells(line, cells_);
    // A comment has a space after its mark, unlike a spreadsheet's #N/A.
    if (cells_.empty() || cells_[0] == "#" || cells_[0].starts_with("# ")) return false;
    // A header comes again where files were joined.
    if (has_keys_) return line != header_;
    if (!IsHeader(cells_)) return true;
    header_ = line;
    return false;
  }

  LineReader lines_;
  CellList cells_;
  std::string header_;
  bool has_keys_ = false;
};

float ParseWeight(std::string_view cell) {
  // Directly if possible, since rounding to a double first can change the last bit.
  float weight = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), weight);
  if (error == std::errc() && end == cell.end() && std::isfinite(weight)) return weight;
  const std::optional<float> other = ParseNumber(cell);
  Require(other.has_value(), "the weight ", Quoted{cell}, " is not a finite FP32 number",
          cell.contains(',') ? "; write decimals with a point" : "");
  return *other;
}

void FormatRow(uint64_t key, std::span<const float> weights, std::string& line) {
  line.clear();
  AppendTo(line, key);
  for (const float weight : weights) AppendTo(line += '\t', weight);
}

// Whether the file looks like an earlier export of the variable. Its first lines must be as
// WriteTextRows writes them, and hold a key of the table or every row of the parameter.
bool HoldsTextRows(FileSystem& files, const std::string& path, const Variable& variable) {
  constexpr int64_t kLines = 10'000;
  LineReader lines(files, path, limits::kFeedLineBytes);
  CellList cells;
  std::vector<float> weights(static_cast<size_t>(RowWidth(variable)));
  std::string written;
  std::optional<uint64_t> last;
  bool fits = false;
  while (const std::optional<std::string_view> line = ReadRecord(lines)) {
    SplitCells(*line, cells);
    if (cells.size() != weights.size() + 1) return false;
    const uint64_t key = ParseKey(cells[0]);
    std::ranges::transform(std::span(cells).subspan(1), weights.begin(), ParseWeight);
    FormatRow(key, weights, written);
    if (written != *line || last >= key) return false;
    last = key;
    if (variable.is_parameter()) {
      if (key != static_cast<uint64_t>(lines.number() - 1)) return false;
      fits = lines.number() == std::min(kLines, RowCount(variable));
    } else {
      fits |= SlotOf(variable.table(), key).bits() != 0;
    }
    if (lines.number() == kLines) break;
  }
  return fits;
}

// Takes tabs, spaces, commas or semicolons, and skips headers, comments and blank lines.
Rows ReadTextRows(FileSystem& files, const std::string& path, int64_t width) {
  Rows rows{width};
  std::vector<int64_t> line_numbers;
  KeyedLines lines(files, path);
  lines.ForEach([&](uint64_t key, std::span<const std::string_view> cells) {
    Require(std::ssize(cells) == width, "the width of key ", key, " is ", cells.size(),
            ", but must be ", width, std::ssize(cells) < width ? "; is the line cut short?" : "");
    for (const std::string_view cell : cells) rows.weights.push_back(ParseWeight(cell));
    rows.keys.push_back(key);
    line_numbers.push_back(lines.line_number());
  });
  RequireDistinct(rows.keys, [&](size_t row) { return lines.Where(line_numbers[row]); });
  return rows;
}

}  // namespace

void ExportRows(const Variable& variable, FileSystem& files, const std::string& path,
                std::filesystem::perms most) {
  const auto write_rows = IsNpy(path) ? WriteNpyRows : WriteTextRows;
  ReplaceFile(files, path, most, [&](ByteSink write) { write_rows(variable, write); });
}

void RequireEarlierRows(const Scope& scope, FileSystem& files, const std::string& path) {
  const auto holds_rows = IsNpy(path) ? HoldsNpyRows : HoldsTextRows;
  RequireOwnKind(files, path, "an earlier export of this model's rows", [&] {
    return std::ranges::any_of(scope.variables(), [&](const auto& entry) {
      return holds_rows(files, path, entry.second);
    });
  });
}

ImportCounts ImportRows(FileSystem& files, const std::string& path, Scope& scope,
                        const std::string& name) {
  Variable& variable = scope.Get(name);
  const Rows rows = IsNpy(path) ? ReadNpyRows(files, path, variable)
                                : ReadTextRows(files, path, RowWidth(variable));
  return WithContext(StrCat(path, ": into ", Quoted{name}),
                     [&] { return PutRows(rows, variable, HeadOf(scope, variable)); });
}

void WriteTextRows(const Variable& variable, ByteSink sink) {
  std::string line;
  ForEachRow(variable, [&](uint64_t key, std::span<const float> weights) {
    FormatRow(key, weights, line);
    sink(line += '\n');
  });
}

std::vector<uint64_t> ReadKeyList(FileSystem& files, const std::string& path) {
  std::vector<uint64_t> keys;
  KeyedLines(files, path).ForEach([&](uint64_t key, std::span<const std::string_view> cells) {
    Require(cells.empty(), "a line must hold one key, and this has ", cells.size() + 1, " cells");
    keys.push_back(key);
  });
  return keys;
}

}  // namespace hedgerow
