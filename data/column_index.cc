#include "data/column_index.h"

#include <algorithm>

#include "data/cells.h"
#include "framework/base/error.h"

namespace hedgerow {

int ColumnIndex::Add(std::string_view name, bool required) {
  const auto [entry, is_new] = exact_.try_emplace(std::string(name), size());
  if (is_new) {
    const auto [lower, is_alone] = lower_case_.try_emplace(LowerCase(name), size());
    if (!is_alone) lower->second = kNone;
    names_.emplace_back(name);
    required_.push_back(false);
    supplied_.push_back(false);
  }
  if (required) required_[static_cast<size_t>(entry->second)] = true;
  return entry->second;
}

int ColumnIndex::Find(std::string_view name) const {
  if (names_.empty()) return kNone;
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto lower = lower_case_.find(LowerCase(name));
  return lower != lower_case_.end() ? lower->second : kNone;
}

std::vector<int> ColumnIndex::Match(const std::vector<std::string>& columns) const {
  std::vector<int> sources(columns.size(), kNone);
  std::vector<int> column_of(names_.size(), kNone);
  // A name as it stands wins over one in another case.
  for (const bool exactly : {true, false}) {
    for (size_t column = 0; column < columns.size(); ++column) {
      const int source = Find(columns[column]);
      if (source == kNone || (name(source) == columns[column]) != exactly) continue;
      int& earlier = column_of[static_cast<size_t>(source)];
      if (earlier != kNone && !exactly && columns[earlier] == name(source)) continue;
      Require(earlier == kNone, "columns ", earlier + 1, " and ", column + 1, " are both called ",
              Quoted{name(source)});
      earlier = static_cast<int>(column);
      sources[column] = source;
    }
  }
  std::vector<int> missing;
  for (int source = 0; source < size(); ++source) {
    if (required_of_file(source) && column_of[source] == kNone) missing.push_back(source);
  }
  if (missing.empty()) return sources;
  std::vector<std::string> spare;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (sources[column] == kNone) spare.push_back(columns[column]);
  }
  Refuse("the column ", Quoted{name(missing[0])}, " is missing",
         missing.size() > 1
             ? StrCat(", and so is ", Quoted{name(missing[1])},
                      missing.size() > 2 ? StrCat(", with ", missing.size() - 2, " more") : "")
             : "",
         spare.empty() ? "" : Suggest(name(missing[0]), spare));
}

}  // namespace hedgerow
