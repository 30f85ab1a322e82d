#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

// Tells a pause in a log from a wrong time. Days count from 1970, and `latest` is the latest day
// that has begun. docs/reference/data.md gives the rules.
namespace hedgerow {

// How many examples with a time are looked at on each side of one that leaps.
inline constexpr size_t kDayWitnesses = 16;

enum class DayVerdict : uint8_t {
  kSameDay,
  // It counts as of the same day, but the user is warned.
  kOutOfOrder,
  kBeginsDay,
  // Its time is far from those around it, which makes it a bad line.
  kLoneLeap,
};

// The gaps in days between the last few examples.
class RecentDays {
 public:
  void Add(int64_t day) {
    if (last_ && day >= *last_) steps_[count_++ % steps_.size()] = day - *last_;
    last_ = day;
  }

  std::optional<int64_t> last() const { return last_; }
  // The most days between two examples that make no leap. Nothing if there are too few to tell.
  std::optional<int64_t> LongestUsualGap() const;

 private:
  std::optional<int64_t> last_;
  std::array<int64_t, kDayWitnesses> steps_ = {};
  size_t count_ = 0;
};

// Judges a day without its neighbours. Gives nothing if JudgeAmong is needed.
std::optional<DayVerdict> JudgeAlone(int64_t day, std::optional<int64_t> latest);

// `after` has the days of the next examples: kDayWitnesses of them, unless the data ends.
DayVerdict JudgeAmong(int64_t day, std::optional<int64_t> latest, const RecentDays& before,
                      std::span<const int64_t> after);

}  // namespace hedgerow
