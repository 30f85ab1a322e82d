#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// The arithmetic of the CTR accessor, for the CPU and GPUs. docs/reference/tables.md gives the
// rules.
namespace hedgerow::ctr {

// The columns of a pulled row. A pushed row has the same, with the step's shows and clicks and then
// gradients. It goes on with a column for each part: the shows in the slots of that part's width.
inline constexpr int64_t kShow = 0;
inline constexpr int64_t kClick = 1;
inline constexpr int64_t kScalar = 2;
inline constexpr int64_t kVector = 3;

struct Counts {
  float show = 0;
  float click = 0;
};

struct Scoring {
  double nonclk_coeff;
  double click_coeff;

  // Scores meet thresholds as FP32 numbers, so that three shows at 0.1 are exactly 0.3.
  HEDGEROW_HOST_DEVICE float Of(double shows, double clicks) const {
    return static_cast<float>(nonclk_coeff * (shows - clicks) + click_coeff * clicks);
  }
};

// The logarithm of all decay so far, as the sum of two floats. After some years, a single float
// would round a day's decay in its sixth digit.
struct Stamp {
  float clock;
  float rest;

  static Stamp Of(double reading) {
    const auto clock = static_cast<float>(reading);
    return {clock, static_cast<float>(reading - clock)};
  }
  HEDGEROW_HOST_DEVICE double reading() const { return double{clock} + rest; }
};

// Where a head's rows keep their counts, as offsets.
struct Slices {
  int64_t show;
  int64_t click;
  int64_t clock;
  int64_t clock_rest;
  // 0 in a table that is only read.
  int64_t delta_score;

  // The row's counts, after applying the decay that it has missed.
  HEDGEROW_HOST_DEVICE Counts Read(const float* row, Stamp now) const {
    const double missed = now.reading() - Stamp{row[clock], row[clock_rest]}.reading();
    if (missed >= 0) return {row[show], row[click]};
    const double decay = exp(missed);
    return {static_cast<float>(row[show] * decay), static_cast<float>(row[click] * decay)};
  }

  // Adds to the show, the click and the delta score, and returns the row's score.
  HEDGEROW_HOST_DEVICE float Add(float* row, Counts more, Stamp now, Scoring scoring) const {
    const Counts counts = Read(row, now);
    row[show] = counts.show + more.show;
    row[click] = counts.click + more.click;
    row[clock] = now.clock;
    row[clock_rest] = now.rest;
    if (delta_score != 0) row[delta_score] += scoring.Of(more.show, more.click);
    return scoring.Of(row[show], row[click]);
  }
};

HEDGEROW_HOST_DEVICE bool IsClick(float label) { return label >= 0 && label <= 1; }

HEDGEROW_HOST_DEVICE bool HasValidCounts(const float* pushed) {
  const float shows = pushed[kShow];
  return std::isfinite(shows) && shows > 0 && pushed[kClick] >= 0 && pushed[kClick] <= shows;
}

// The summed gradient in a column, divided by the key's shows.
HEDGEROW_HOST_DEVICE float MeanGradient(const float* pushed, int64_t column) {
  return pushed[column] / pushed[kShow];
}

// The part in which a key gets its new vector: the widest one whose slots have the key in this
// step, or -1 if there is none.
HEDGEROW_HOST_DEVICE int64_t PartToEarn(const float* shows_by_part, int64_t parts) {
  while (parts > 0 && shows_by_part[parts - 1] == 0) --parts;
  return parts - 1;
}

// A column of what `cvm` makes of a row.
HEDGEROW_HOST_DEVICE float CvmColumn(const float* row, int64_t column) {
  if (column > kClick) return row[column];
  const float log_show = std::log(1 + row[kShow]);
  return column == kShow ? log_show : std::log(1 + row[kClick]) - log_show;
}

}  // namespace hedgerow::ctr
