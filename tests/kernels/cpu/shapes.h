#pragma once

#include <cstdint>
#include <vector>

// Plain index arithmetic for the references of broadcasting kernels.
namespace hedgerow::testing {

using Extents = std::vector<int64_t>;

inline int64_t ElementCount(const Extents& dims) {
  int64_t count = 1;
  for (const int64_t extent : dims) count *= extent;
  return count;
}

// The element of `small` that broadcasting to `large` puts at `position`.
inline int64_t BroadcastSource(int64_t position, const Extents& large, const Extents& small) {
  int64_t source = 0;
  int64_t stride = 1;
  for (size_t i = 1; i <= small.size(); ++i) {
    const int64_t large_extent = large[large.size() - i];
    const int64_t small_extent = small[small.size() - i];
    if (small_extent != 1) source += position % large_extent * stride;
    position /= large_extent;
    stride *= small_extent;
  }
  return source;
}

// `dims` with 1 on each axis whose bit is set in `axes`.
inline Extents Collapse(Extents dims, unsigned axes) {
  for (size_t i = 0; i < dims.size(); ++i) {
    if ((axes >> i & 1) != 0) dims[i] = 1;
  }
  return dims;
}

}  // namespace hedgerow::testing
