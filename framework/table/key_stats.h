#pragma once

#include <cstdint>

namespace hedgerow {

// What a table knows of a key, whether it has a row or is waiting for one.
//
// A table numbers the intervals between its saves, and a key notes the one in which it last
// changed. So a save need not visit the keys to clear their marks.
struct KeyStats {
  static constexpr uint32_t kLastDay = (1U << 22) - 1;
  // Interval 0 stands for all earlier ones.
  static constexpr uint32_t kLastInterval = 255;

  // Occurrences in training.
  uint32_t count = 0;
  // From the top: 22 bits of day, 8 of interval, the mark of a new key, and a bit that is 0.
  uint32_t stamp = 0;

  // A key that has not changed since the last save.
  static constexpr KeyStats Saved(uint32_t count, uint32_t day) {
    return {count, day << kDayShift};
  }
  // A key that comes into being.
  static constexpr KeyStats New(uint32_t count, uint32_t day, uint32_t interval) {
    return {count, day << kDayShift | interval << kIntervalShift | kNew};
  }

  // The day on which it was last trained.
  constexpr uint32_t day() const { return stamp >> kDayShift; }
  constexpr bool ChangedIn(uint32_t interval) const {
    return (stamp >> kIntervalShift & kLastInterval) == interval;
  }
  constexpr bool IsNewIn(uint32_t interval) const {
    return ChangedIn(interval) && (stamp & kNew) != 0;
  }

  constexpr void MarkChanged(uint32_t last_trained, uint32_t interval) {
    stamp = last_trained << kDayShift | interval << kIntervalShift |
            (ChangedIn(interval) ? stamp & kNew : 0);
  }

 private:
  static constexpr int kDayShift = 10;
  static constexpr int kIntervalShift = 2;
  static constexpr uint32_t kNew = 2;
};

// The count given to a row that was loaded without one, from an export or a file of rows. It is so
// large that the row is never taken for a rare one. Training adds to it as to any other count.
inline constexpr uint32_t kUnknownCount = 0xfff00000;

// The occurrences that this table has counted itself, without kUnknownCount. A saturated count is
// left as it is.
constexpr uint32_t SeenCount(uint32_t count) {
  return count >= kUnknownCount && count != UINT32_MAX ? count - kUnknownCount : count;
}

}  // namespace hedgerow
