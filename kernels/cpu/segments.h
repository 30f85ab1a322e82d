#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {

// Calls body(first, last) on runs of segments with about equal numbers of items, however unevenly
// the segments are filled. Segment s holds the items [offsets[s], offsets[s + 1]).
template <typename Offset, typename Body>
void ParallelSegments(const Offset* offsets, int64_t segments, int64_t width, const Body& body) {
  const int64_t grain = RowsPerTask(std::max<int64_t>(width / 4, 4));
  const int64_t tasks = segments == 0 ? 0 : offsets[segments] / grain + 1;
  const auto first_of = [&](int64_t task) -> int64_t {
    return std::lower_bound(offsets, offsets + segments, task * grain) - offsets;
  };
  ParallelFor(tasks, [&](int64_t task) { body(first_of(task), first_of(task + 1)); });
}

}  // namespace hedgerow::cpu
