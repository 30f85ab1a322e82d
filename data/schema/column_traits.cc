#include "data/schema/column_traits.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <unordered_set>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/features/list_items.h"
#include "data/features/time_format.h"
#include "data/schema/column_names.h"
#include "framework/base/text.h"

namespace hedgerow {
namespace {

// So few different numbers serve well as categories.
constexpr size_t kFewValues = 20;

size_t DistinctTexts(const ColumnSample& column, size_t enough = SIZE_MAX) {
  std::unordered_set<std::string_view> seen;
  for (size_t i = 0; i < column.texts.size() && seen.size() < enough; ++i) {
    seen.insert(column.texts[i]);
  }
  return seen.size();
}

int64_t CellsHolding(const ColumnSample& column, char separator) {
  return std::ranges::count_if(
      column.texts, [&](const std::string& text) { return text.find(separator) != text.npos; });
}

bool NameHas(std::string_view name, std::initializer_list<const char*> parts) {
  const std::string lower = LowerCase(name);
  return std::ranges::any_of(parts,
                             [&](const char* part) { return lower.find(part) != lower.npos; });
}

bool NamedLikeId(std::string_view name) {
  const std::string lower = LowerCase(name);
  return lower.ends_with("id") || lower.starts_with("id_") ||
         NameHas(name, {"code", "zip", "index", "unnamed"});
}

// Empty unless all but a few strays are numbers or missing.
std::vector<double> NumbersOf(const ColumnSample& column) {
  std::vector<double> numbers;
  size_t strays = 0;
  const char decimal = LikelyDecimal(column);
  for (const std::string& text : column.texts) {
    std::optional<double> number = decimal == '.' ? ParseWideNumber(text) : std::nullopt;
    if (!number) number = ParseWithDecimal(text, decimal);
    if (number) {
      numbers.push_back(*number);
    } else if (!IsMissing(text) && ++strays > column.texts.size() / 100) {
      return {};
    }
  }
  return numbers;
}

bool EndsInValue(std::string_view item) {
  const size_t colon = item.rfind(':');
  return colon != item.npos && colon > 0 && ParseNumber(Trim(item.substr(colon + 1))).has_value();
}

bool AllItemsHaveValues(const ColumnSample& column, char separator) {
  int64_t with_value = 0;
  int64_t without = 0;
  for (const std::string& text : column.texts) {
    for (const std::string& item : Split(text, separator)) {
      if (!Trim(item).empty()) ++(EndsInValue(item) ? with_value : without);
    }
  }
  return with_value > 0 && without == 0;
}

bool HasBracketedLists(const ColumnSample& column) {
  return !column.texts.empty() && std::ranges::all_of(column.texts, IsBracketedList);
}

// A few counts or prices may all differ by chance. Row numbers are in order, or leave few gaps.
bool IsFewScatteredNumbers(const ColumnSample& column) {
  constexpr int64_t kFewRows = 1000;
  constexpr double kLargestAmount = 1e9;
  if (column.rows >= kFewRows) return false;
  const std::vector<double> numbers = NumbersOf(column);
  if (std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater())) {
    return false;
  }
  const auto [least, most] = std::ranges::minmax(numbers);
  return most < kLargestAmount && most - least > 2 * static_cast<double>(column.rows);
}

}  // namespace

std::optional<char> LikelySeparator(const ColumnSample& column, std::string_view candidates) {
  std::optional<char> best;
  int64_t most = 0;
  for (const char candidate : candidates) {
    const int64_t cells = candidate == ' ' && best ? 0 : CellsHolding(column, candidate);
    if (cells > most) best = candidate;
    most = std::max(most, cells);
  }
  return best;
}

char LikelyDecimal(const ColumnSample& column) {
  DecimalVotes votes;
  for (const std::string& text : column.texts) {
    if (text.find(',') != text.npos) votes.Add(text);
  }
  return column.commas_may_be_decimal ? votes.Winner().value_or('.') : '.';
}

std::vector<std::string> LikelyTimeFormats(const ColumnSample& column) {
  constexpr size_t kEnoughCells = 1000;
  TimeVotes votes;
  for (const std::string& text : column.texts | std::views::take(kEnoughCells)) {
    if (!IsMissing(text)) votes.Add(text);
  }
  return votes.Winners();
}

void MakeList(const ColumnSample& column, SchemaColumn& entry) {
  entry.set_list(true);
  if (column.is_list || HasBracketedLists(column)) return;
  const std::optional<char> shown = LikelySeparator(column);
  const char separator = shown.value_or('|');
  if (!shown && !entry.has_separator()) entry.set_any_separator(true);
  if (separator != '|') entry.set_separator(std::string(1, separator));
  if (AllItemsHaveValues(column, separator)) entry.set_value_separator(":");
}

int64_t VectorWidth(const ColumnSample& column) {
  if (column.longest != 1) return column.longest;
  if (!HasBracketedLists(column) && CellsHolding(column, '|') < column.rows) return 1;
  Cell first;
  first.Set(column.texts.front());
  int64_t items = 0;
  ForEachItem(first, "|", [&](const Cell::Item& /*item*/) { ++items; });
  return items;
}

bool LooksLikeList(const ColumnSample& column) {
  const std::optional<char> separator = LikelySeparator(column, "|^");
  if (column.is_list) return false;
  return HasBracketedLists(column) ||
         (separator && 10 * CellsHolding(column, *separator) >= column.rows);
}

bool LooksLikeRowId(std::string_view name, const ColumnSample& column) {
  // In a short file, the ids of users may well all differ.
  const int64_t enough_rows = NamedLikeId(name) ? 20 : 50;
  if (column.longest != 1 || column.rows < enough_rows) return false;
  if (!NamedLikeId(name) && IsFewScatteredNumbers(column)) return false;
  return DistinctTexts(column) >= column.texts.size() - column.texts.size() / 1000 &&
         !HasFractions(column);
}

bool LooksLikeTime(std::string_view name, const ColumnSample& column) {
  if (column.is_list || column.texts.empty()) return false;
  const bool named_so = NameHas(name, {"time", "date"}) || LowerCase(name) == "ts";
  const auto is_time = [&](const std::vector<std::string>& formats, const std::string& text) {
    return ReadTime(formats, text).has_value();
  };
  const std::string& first = column.texts.front();
  if (!named_so && (ParseWideNumber(first) || ParseWithDecimal(first, ','))) return false;
  // Most columns fail on their first cell, which spares them the vote.
  if (!is_time(UsualTimeFormats(), first)) return false;
  const std::vector<std::string> formats = LikelyTimeFormats(column);
  // Durations are named like times too, and may well be in a spreadsheet's range.
  return formats.front() != kSecondsFormat && formats.front() != kSpreadsheetFormat &&
         std::ranges::all_of(column.texts,
                             [&](const auto& text) { return is_time(formats, text); });
}

bool HasFractions(const ColumnSample& column) {
  return std::ranges::any_of(NumbersOf(column), [](double x) { return x != std::floor(x); });
}

bool LooksContinuous(const ColumnSample& column) {
  return HasFractions(column) && DistinctTexts(column, kFewValues + 1) > kFewValues;
}

bool LooksLikeCounts(std::string_view name, const ColumnSample& column) {
  constexpr double kLargestUsualCount = 10'000;
  const std::vector<double> numbers = NumbersOf(column);
  const auto small =
      std::ranges::count_if(numbers, [](double x) { return x <= kLargestUsualCount; });
  const bool padded = std::ranges::any_of(column.texts, [](const std::string& text) {
    return text.size() > 1 && text[0] == '0' && IsDigits(text);
  });
  return 2 * small > std::ssize(numbers) && !padded && !NamedLikeId(name) &&
         !NameHas(name, {"user", "item"}) && DistinctTexts(column, kFewValues + 1) > kFewValues;
}

}  // namespace hedgerow
