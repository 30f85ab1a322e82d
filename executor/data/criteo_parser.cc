#include "executor/data/criteo_parser.h"

#include <algorithm>
#include <bit>

#include "executor/data/cells.h"
#include "framework/error.h"
#include "kernels/cpu/text_cells.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

constexpr int kFirstCount = 1;
constexpr int kFirstId = kFirstCount + criteo::kCounts;

}  // namespace

// A line cut at its tabs. Columns are numbered as if it had a label.
class CriteoParser::Cells {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing bounds_ would slow each line
  Cells(std::string_view line, bool labelled) : text_(line.data()), first_(labelled ? 0 : 1) {
    bounds_[first_] = -1;
    count_ = 1 + cpu::FindSeparators(text_, std::ssize(line), '\t', criteo::kFeatures - first_,
                                     &bounds_[first_ + 1]);
    bounds_[criteo::kColumns] = static_cast<int32_t>(line.size());
  }

  const char* text() const { return text_; }
  const int32_t* bounds(int column) const { return &bounds_[column]; }
  int64_t count() const { return count_; }
  int first() const { return first_; }
  bool labelled() const { return first_ == 0; }

  // Only if the line has the right number of cells.
  std::string_view operator[](int column) const {
    const int64_t begin = int64_t{bounds_[column]} + 1;
    return {text_ + begin, static_cast<size_t>(bounds_[column + 1] - begin)};
  }

 private:
  const char* text_;
  int first_;
  int64_t count_;
  // The position before each cell, then the end of the line.
  std::array<int32_t, criteo::kColumns + 1 + cpu::kTextPadding> bounds_;
};

CriteoParser::CriteoParser(std::vector<std::string> names, bool label_required)
    : names_(std::move(names)), label_required_(label_required) {
  for (int id = 0; id < criteo::kIds; ++id) {
    namespaces_[id] = cpu::HashName(name(kFirstId + id));
    salts_[id] = cpu::WordSalt(namespaces_[id]);
    empty_keys_[id] = cpu::TextKey(namespaces_[id], "");
  }
}

void CriteoParser::Parse(std::string_view line, LineKind kind, const Row& row) const {
  if (!kind.plain) RequireText(line);
  const Cells cells(line, kind.labelled);
  if (cells.first() + cells.count() != criteo::kColumns) [[unlikely]] {
    RefuseColumns(line, cells.count(), kind.labelled);
  }
  if (kind.plain) {
    ParsePlain(cells, row);
  } else {
    ParseAny(cells, row);
  }
}

void CriteoParser::ParsePlain(const Cells& cells, const Row& row) const {
  *row.label = cells.labelled() ? ParseLabel(cells, cells[0]) : 0;
  uint64_t others =
      cpu::ParseDigitCells(cells.text(), cells.bounds(kFirstCount), criteo::kCounts, row.counts);
  for (; others != 0; others &= others - 1) {
    const int count = std::countr_zero(others);
    row.counts[count] = ParseCount(cells, kFirstCount + count, cells[kFirstCount + count]);
  }
  others = cpu::HashWordCells(cells.text(), cells.bounds(kFirstId), criteo::kIds, salts_.data(),
                              empty_keys_.data(), row.keys);
  for (; others != 0; others &= others - 1) {
    const int id = std::countr_zero(others);
    row.keys[id] = cpu::TextKey(namespaces_[id], cells[kFirstId + id]);
  }
}

void CriteoParser::ParseAny(const Cells& cells, const Row& row) const {
  std::string scratch;
  const auto clean = [&](int column) { return CleanCell(cells[column], scratch); };
  *row.label = cells.labelled() ? ParseLabel(cells, clean(0)) : 0;
  for (int count = 0; count < criteo::kCounts; ++count) {
    row.counts[count] = ParseCount(cells, kFirstCount + count, clean(kFirstCount + count));
  }
  for (int id = 0; id < criteo::kIds; ++id) {
    row.keys[id] = cpu::TextKey(namespaces_[id], clean(kFirstId + id));
  }
}

float CriteoParser::ParseLabel(const Cells& cells, std::string_view cell) const {
  if (cell.size() == 1 && (cell[0] | 1) == '1') return static_cast<float>(cell[0] - '0');
  if (cell.empty() && !label_required_) return 0;
  const std::optional<float> label = ParseNumber(cell);
  if (label != 0.0F && label != 1.0F) RefuseCell(cells, 0, "0 or 1");
  return label == 1.0F ? 1 : 0;
}

float CriteoParser::ParseCount(const Cells& cells, int column, std::string_view cell) const {
  if (cell.empty()) return 0;
  const std::optional<float> count = ParseNumber(cell);
  if (!count) RefuseCell(cells, column, "a finite number (leave a missing count empty)");
  return *count;
}

void CriteoParser::RefuseCell(const Cells& cells, int column, std::string_view complaint) const {
  bool has_numbers = false;
  std::string scratch;
  for (int other = cells.first(); other < kFirstId; ++other) {
    const std::string_view cell = CleanCell(cells[other], scratch);
    has_numbers = has_numbers || cell.empty() || ParseNumber(cell);
  }
  Refuse("column ", column - cells.first() + 1, " (", name(column), ") is ", Quoted{cells[column]},
         " and not ", complaint,
         has_numbers ? ""
                     : "; if this line is a header, remove it, or name the columns label, I1 to "
                       "I13 and C1 to C26 in that order");
}

void CriteoParser::RefuseColumns(std::string_view line, int64_t found, bool labelled) const {
  const int expected = labelled ? criteo::kColumns : criteo::kFeatures;
  std::string message = StrCat("the line has ", found, found == 1 ? " column" : " columns");
  if (label_required_) {
    message += StrCat(", but a Criteo log has ", expected, ", separated by tabs");
  } else {
    message += StrCat(" and not ", expected, "; all lines of a Criteo log have ", criteo::kColumns,
                      " separated by tabs, or all have ", criteo::kFeatures, " and no label");
  }
  constexpr std::pair<char, std::string_view> kOtherSeparators[] = {
      {',', "commas"}, {';', "semicolons"}, {'|', "bars"}, {' ', "spaces"}};
  for (const auto& [separator, plural] : kOtherSeparators) {
    if (found == 1 && std::ranges::count(line, separator) >= criteo::kCounts) {
      Refuse(message, "; this line is separated by ", plural);
    }
  }
  if (std::ranges::count(line, '"') > 0) message += "; quotes do not protect a tab or a line break";
  if (found == expected - 1 && label_required_) message += "; the label may be missing";
  if (found > kFirstId && found < expected) {
    message += "; empty cells at the end of a line need their tabs, which editors may strip";
  }
  if (found > expected && line.ends_with('\t')) message += "; there may be a stray tab at its end";
  constexpr size_t kShownBytes = 40;
  Refuse(message, "; it starts with ", Quoted{line.substr(0, kShownBytes)});
}

}  // namespace hedgerow
