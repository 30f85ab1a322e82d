#include "data/schema/column_names.h"

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

// A name that ends in a number, such as I13.
struct NumberedName {
  std::string stem;
  uint32_t number = 0;
  size_t digits = 0;

  static std::optional<NumberedName> Of(std::string_view word) {
    const size_t start = word.find_last_not_of("0123456789") + 1;
    NumberedName name{.stem = std::string(word.substr(0, start)), .digits = word.size() - start};
    if (std::from_chars(word.begin() + start, word.end(), name.number).ec != std::errc()) {
      return std::nullopt;
    }
    return name;
  }

  std::string With(uint64_t other) const {
    const std::string text = StrCat(other);
    return stem + std::string(digits - std::min(digits, text.size()), '0') + text;
  }
};

struct NumberedRange {
  NumberedName first;
  NumberedName last;

  static std::optional<NumberedRange> Of(std::string_view word) {
    for (size_t dash = word.find('-'); dash != word.npos; dash = word.find('-', dash + 1)) {
      const auto first = NumberedName::Of(word.substr(0, dash));
      const auto last = NumberedName::Of(word.substr(dash + 1));
      if (first && last &&
          (last->stem.empty() || LowerCase(first->stem) == LowerCase(last->stem))) {
        return NumberedRange{*first, *last};
      }
    }
    return std::nullopt;
  }
};

}  // namespace

ColumnNames::ColumnNames(std::vector<std::string> names, bool numbered)
    : names_(std::move(names)), numbered_(numbered) {
  for (size_t i = 0; i < names_.size(); ++i) {
    exact_.emplace(names_[i], i);
    lower_case_.emplace(LowerCase(names_[i]), i);
  }
}

const std::string* ColumnNames::Named(std::string_view name) const {
  if (const auto found = exact_.find(std::string(name)); found != exact_.end()) {
    return &names_[found->second];
  }
  const auto found = lower_case_.find(LowerCase(name));
  return found == lower_case_.end() ? nullptr : &names_[found->second];
}

const std::string* ColumnNames::Find(std::string_view word) const {
  if (const std::string* name = Named(word)) return name;
  const auto place = NumberedName::Of(word);
  if (!numbered_ || !place || !place->stem.empty()) return nullptr;
  return place->number >= 1 && place->number <= names_.size() ? &names_[place->number - 1]
                                                              : nullptr;
}

std::string ColumnNames::Hint(std::string_view word) const {
  const bool only_numbers =
      !names_.empty() && names_[0] == "1" && names_.back() == StrCat(names_.size());
  if (numbered_ && (IsDigits(word) || only_numbers)) {
    return StrCat(IsDigits(word) ? "; the" : "; the file has no header, so its",
                  " columns are numbered from 1 to ", names_.size());
  }
  return Suggest(word, names_);
}

const std::string& ColumnNames::Get(std::string_view word) const {
  const std::string* name = Find(word);
  if (name == nullptr) Refuse("the data has no column ", Quoted{word}, Hint(word));
  return *name;
}

std::optional<std::vector<std::string>> ColumnNames::Range(std::string_view word) const {
  std::vector<std::string> range;
  if (const auto ends = NumberedRange::Of(word)) {
    Require(ends->first.number <= ends->last.number, "the range ", Quoted{word}, " runs backwards");
    for (uint64_t i = ends->first.number; i <= ends->last.number; ++i) {
      range.push_back(Get(ends->first.With(i)));
    }
    return range;
  }
  for (size_t dash = word.find('-'); numbered_ && dash != word.npos;
       dash = word.find('-', dash + 1)) {
    const std::string* first = Find(word.substr(0, dash));
    const std::string* last = Find(word.substr(dash + 1));
    if (first == nullptr || last == nullptr) continue;
    Require(first <= last, "the range ", Quoted{word}, " runs backwards");
    range.assign(first, last + 1);
    return range;
  }
  return std::nullopt;
}

std::vector<ColumnNames::Match> ColumnNames::Resolve(const std::vector<std::string>& words) const {
  std::vector<Match> matches;
  std::unordered_set<std::string> seen;
  for (const std::string& word : words) {
    const auto range = Find(word) == nullptr ? Range(word) : std::nullopt;
    for (const std::string& name : range ? *range : std::vector{Get(word)}) {
      if (seen.insert(name).second) matches.push_back({name, range.has_value()});
    }
  }
  return matches;
}

std::vector<std::string> EndsOfRange(const std::string& word) {
  const auto ends = NumberedRange::Of(word);
  if (!ends) return {word};
  return {ends->first.With(ends->first.number), ends->first.With(ends->last.number)};
}

}  // namespace hedgerow
