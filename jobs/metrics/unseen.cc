#include "jobs/metrics/unseen.h"

#include <algorithm>
#include <functional>
#include <span>

#include "jobs/text/plain_text.h"

namespace hedgerow {
namespace {

std::string ListShares(std::span<const UnseenColumn> columns) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const UnseenColumn& column : columns.first(std::min(columns.size(), kMostNamed))) {
    parts.push_back(StrCat(jobs::Printable(column.name), " ", PercentText(column.share())));
  }
  if (const size_t more = columns.size() - parts.size(); more > 0) {
    parts.push_back(StrCat("and some in ", more, more == 1 ? " more column" : " more columns"));
  }
  return Join(parts, ", ");
}

}  // namespace

std::vector<UnseenColumn> Unseen::Worst() const {
  std::vector<UnseenColumn> worst;
  std::ranges::copy_if(columns, std::back_inserter(worst),
                       [](const UnseenColumn& column) { return column.unseen > 0; });
  std::ranges::stable_sort(worst, std::greater(), &UnseenColumn::share);
  return worst;
}

std::string PercentText(double share) {
  if (share < 0.001) return "under 0.1%";
  return share == 1 ? "100%" : jobs::Fixed(std::min(100 * share, 99.9), 1) + "%";
}

std::string UnseenText(const Unseen& unseen) {
  const std::vector<UnseenColumn> worst = unseen.Worst();
  return worst.empty() ? "" : "Values unknown to the model: " + ListShares(worst);
}

std::string MismatchWarning(const Unseen& unseen) {
  constexpr int64_t kFewest = 100;
  // It is below 1 because empty cells, say, match however the ids are written.
  constexpr double kLeastShare = 0.95;
  if (unseen.examples < kFewest) return "";
  std::vector<UnseenColumn> mismatched = unseen.Worst();
  // Known values often meet in new pairs, so a cross is no sign.
  std::erase_if(mismatched, [](const UnseenColumn& column) {
    return column.is_cross || column.values < kFewest || column.share() < kLeastShare;
  });
  if (mismatched.empty()) return "";
  return StrCat("Warning: nearly all values of ",
                mismatched.size() == 1 ? "a column" : "some columns", " are unknown to the model (",
                ListShares(mismatched), "). Check that they are written as in the training data.");
}

}  // namespace hedgerow
