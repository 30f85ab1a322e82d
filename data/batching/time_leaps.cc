#include "data/batching/time_leaps.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <vector>

#include "data/features/timestamp.h"

namespace hedgerow {
namespace {

constexpr int64_t kDaysInAMonth = 31;
constexpr int64_t kDaysInAYear = 366;
// No later example can confirm the last one. This limit accepts it after a holiday, but not with a
// wrong month.
constexpr int64_t kDaysInAFortnight = 14;

// Logs run a little out of order around midnight.
bool IsDaysBefore(int64_t day, int64_t other) { return day + 1 < other; }

// Whether `latest` is in the future, so that a wrong time must have set it, while `day` is
// plausible.
bool CorrectsLatest(int64_t day, int64_t latest) {
  if (day + kDaysInAMonth >= latest) return false;
  const int64_t today = DayOf(std::time(nullptr));
  return !IsDaysBefore(today, day) && today + kDaysInAMonth < latest;
}

// For examples of which some go back to before `day`.
DayVerdict JudgeContradicted(int64_t day, std::span<const int64_t> after, int64_t earlier) {
  const bool has_company =
      std::ranges::any_of(after, [&](int64_t other) { return std::abs(other - day) <= 1; });
  // A single earlier one among later ones is the likelier to be wrong.
  const bool outvoted = earlier > 1 || after.size() == 1;
  return outvoted && !has_company ? DayVerdict::kLoneLeap : DayVerdict::kOutOfOrder;
}

// The very first day ends no other. But if it is too early, the next will end too many.
DayVerdict JudgeFirstDay(int64_t day, std::span<const int64_t> after) {
  // With only two examples, the first is trusted and the second is judged.
  if (after.size() < 2) return DayVerdict::kBeginsDay;
  RecentDays pace;
  for (const int64_t other : after) pace.Add(other);
  const int64_t gap = std::ranges::min(after) - day;
  if (gap <= pace.LongestUsualGap().value_or(1)) return DayVerdict::kBeginsDay;
  return gap > kDaysInAYear ? DayVerdict::kLoneLeap : DayVerdict::kSameDay;
}

DayVerdict JudgeLeap(int64_t day, std::optional<int64_t> latest, const RecentDays& before,
                     std::span<const int64_t> after) {
  // Examples from before the latest day are out of order anyway, and say nothing of this one.
  std::vector<int64_t> witnesses(after.begin(), after.end());
  if (latest) std::erase_if(witnesses, [&](int64_t other) { return IsDaysBefore(other, *latest); });
  const int64_t earlier =
      std::ranges::count_if(witnesses, [&](int64_t other) { return IsDaysBefore(other, day); });
  // From the example before, which may have been left out and so have begun no day.
  const std::optional<int64_t> from =
      before.last() <= day ? std::max(before.last(), latest) : latest;
  const auto keeps_pace = [&](int64_t least) {
    return from && day - *from <= std::max(before.LongestUsualGap().value_or(0), least);
  };
  if (earlier > 0) {
    return keeps_pace(1) ? DayVerdict::kOutOfOrder : JudgeContradicted(day, witnesses, earlier);
  }
  if (!latest) return JudgeFirstDay(day, witnesses);
  // A leap of ten years into the future is wrong, however many examples agree with it.
  if (day - *latest > 10 * kDaysInAYear && IsDaysBefore(DayOf(std::time(nullptr)), day)) {
    return DayVerdict::kLoneLeap;
  }
  if (!witnesses.empty() || keeps_pace(before.LongestUsualGap() ? 1 : kDaysInAFortnight)) {
    return DayVerdict::kBeginsDay;
  }
  // If it is right, the next run's examples begin its day.
  return keeps_pace(kDaysInAFortnight) ? DayVerdict::kSameDay : DayVerdict::kLoneLeap;
}

}  // namespace

std::optional<int64_t> RecentDays::LongestUsualGap() const {
  if (count_ == 0) return std::nullopt;
  // One wrong time or one pause makes one long step, so the longest is not trusted.
  std::array<int64_t, kDayWitnesses> steps = steps_;
  std::ranges::sort(steps, std::greater());
  return 2 * std::max<int64_t>(count_ > 1 ? steps[1] : std::min(steps[0], kDaysInAMonth), 1);
}

std::optional<DayVerdict> JudgeAlone(int64_t day, std::optional<int64_t> latest) {
  if (!latest || IsDaysBefore(*latest, day) || CorrectsLatest(day, *latest)) return std::nullopt;
  if (day > *latest) return DayVerdict::kBeginsDay;
  return IsDaysBefore(day, *latest) ? DayVerdict::kOutOfOrder : DayVerdict::kSameDay;
}

DayVerdict JudgeAmong(int64_t day, std::optional<int64_t> latest, const RecentDays& before,
                      std::span<const int64_t> after) {
  if (!latest || day > *latest) return JudgeLeap(day, latest, before, after);
  const bool starts_anew =
      after.size() >= 2 && JudgeLeap(day, std::nullopt, before, after) == DayVerdict::kBeginsDay;
  return starts_anew ? DayVerdict::kBeginsDay : DayVerdict::kOutOfOrder;
}

}  // namespace hedgerow
