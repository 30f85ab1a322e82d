#include "data/schema/column_traits.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <ranges>
#include <set>
#include <unordered_set>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/features/list_items.h"
#include "data/features/time_format.h"
#include "data/schema/column_names.h"
#include "framework/base/text.h"

namespace hedgerow {
namespace {

int64_t CellsHolding(const ColumnSample& column, char separator) {
  return std::ranges::count_if(column.texts,
                               [&](const std::string& text) { return text.contains(separator); });
}

bool NameHas(std::string_view name, std::initializer_list<const char*> parts) {
  const std::string lower = LowerCase(name);
  return std::ranges::any_of(parts, [&](const char* part) { return lower.contains(part); });
}

// The parts of "userId", "USER_ID" or "user id", in lower case.
std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words;
  bool in_word = false;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    const bool is_hump = in_word && std::isupper(letter) != 0 &&
                         std::islower(static_cast<unsigned char>(name[i - 1])) != 0;
    const bool is_letter = std::isalnum(letter) != 0;
    if (is_letter && (!in_word || is_hump)) words.emplace_back();
    if (is_letter) words.back() += static_cast<char>(std::tolower(letter));
    in_word = is_letter;
  }
  return words;
}

bool NamedLikeId(std::string_view name) {
  static const std::set<std::string, std::less<>> kEndings = {
      "id",   "ids", "uid",     "uuid",     "key",  "code",  "zip",    "zipcode", "postcode",
      "user", "sku", "unnamed", "rownames", "item", "rowid", "userid", "itemid",  "movieid"};
  const std::vector<std::string> words = WordsOf(name);
  return !words.empty() && (kEndings.contains(words.back()) || words.front() == "id" ||
                            (words.size() == 1 && words.front() == "index"));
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

// Counts and prices may all differ by chance. Row numbers are in order, or leave few gaps.
bool IsScatteredNumbers(const ColumnSample& column) {
  constexpr double kLargestAmount = 1e9;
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

size_t DistinctTexts(const ColumnSample& column, size_t enough) {
  std::unordered_set<std::string_view> seen;
  for (size_t i = 0; i < column.texts.size() && seen.size() < enough; ++i) {
    seen.insert(column.texts[i]);
  }
  return seen.size();
}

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

char LikelyDecimal(const ColumnSample& column) {
  DecimalVotes votes;
  for (const std::string& text : column.texts) {
    if (text.contains(',')) votes.Add(text);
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
  if (!NamedLikeId(name) && IsScatteredNumbers(column)) return false;
  return DistinctTexts(column) >= column.texts.size() - column.texts.size() / 1000 &&
         !HasFractions(column);
}

int64_t CountOddTimes(const ColumnSample& column) {
  const std::vector<std::string> formats = LikelyTimeFormats(column);
  return std::ranges::count_if(column.texts, [&](const std::string& text) {
    return !IsMissing(text) && !ReadTime(formats, text);
  });
}

bool LooksLikeTime(std::string_view name, const ColumnSample& column) {
  constexpr size_t kFirstCells = 5;
  const bool named_so = NameHas(name, {"time", "date"}) || LowerCase(name) == "ts";
  const auto is_time = [&](const std::string& text) {
    return (named_so || (!ParseWideNumber(text) && !ParseWithDecimal(text, ','))) &&
           ReadTime(UsualTimeFormats(), text);
  };
  // Most columns fail on their first cells, which spares them the vote.
  auto first =
      column.texts | std::views::filter(std::not_fn(IsMissing)) | std::views::take(kFirstCells);
  if (column.is_list || std::ranges::none_of(first, is_time)) return false;
  // Durations are named like times too, and may well be in a spreadsheet's range.
  const std::string format = LikelyTimeFormats(column).front();
  return format != kSecondsFormat && format != kSpreadsheetFormat &&
         CountOddTimes(column) <= std::ssize(column.texts) / 100;
}

bool HasFractions(const ColumnSample& column) {
  return std::ranges::any_of(NumbersOf(column), [](double x) { return x != std::floor(x); });
}

bool MayBeCounts(std::string_view name, const ColumnSample& column) {
  constexpr double kLargestCount = 1e15;
  const auto is_padded = [](const std::string& text) {
    return text.size() > 1 && text[0] == '0' && IsDigits(text);
  };
  if (NamedLikeId(name) || std::ranges::any_of(column.texts, is_padded)) return false;
  const std::vector<double> numbers = NumbersOf(column);
  const auto small =
      std::ranges::count_if(numbers, [](double x) { return std::abs(x) < kLargestCount; });
  return 2 * small > std::ssize(numbers) && !LooksLikeRowId(name, column);
}

}  // namespace hedgerow
