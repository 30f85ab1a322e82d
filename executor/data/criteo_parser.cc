#include "executor/data/criteo_parser.h"

#include <algorithm>

#include "executor/data/cells.h"
#include "framework/error.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

constexpr int kFirstCount = 1;
constexpr int kFirstId = kFirstCount + criteo::kCounts;
constexpr size_t kUsualIdBytes = 8;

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

// Which cells are empty cannot be predicted, so no branch here depends on it.
void CriteoParser::ParsePlain(const Cells& cells, const Row& row) const {
  *row.label = cells.labelled() ? ParseLabel(cells, cells[0]) : 0;
  for (int count = 0; count < criteo::kCounts; ++count) {
    const std::string_view cell = cells[kFirstCount + count];
    uint32_t digits = 0;
    if (cpu::ParseShortDigits(cell.data(), std::ssize(cell), digits)) [[likely]] {
      row.counts[count] = static_cast<float>(digits);
    } else {
      row.counts[count] = ParseCount(cells, kFirstCount + count, cell);
    }
  }
  for (int id = 0; id < criteo::kIds; ++id) {
    const std::string_view cell = cells[kFirstId + id];
    if ((cell.size() & ~kUsualIdBytes) == 0) [[likely]] {
      const uint64_t key = cpu::TextKeyOfWord(namespaces_[id], cell.data());
      const uint64_t if_empty = cell.size() / kUsualIdBytes - 1;
      row.keys[id] = key ^ ((key ^ empty_keys_[id]) & if_empty);
    } else {
      row.keys[id] = cpu::TextKey(namespaces_[id], cell);
    }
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
  if (found == expected - 1 && label_required_) message += "; the label may be missing";
  if (found > kFirstId && found < expected) {
    message += "; empty cells at the end of a line need their tabs, which editors may strip";
  }
  if (found > expected && line.ends_with('\t')) message += "; there may be a stray tab at its end";
  constexpr size_t kShownBytes = 40;
  Refuse(message, "; it starts with ", Quoted{line.substr(0, kShownBytes)});
}

}  // namespace hedgerow
