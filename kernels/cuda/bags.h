#pragma once

#include <cstdint>

#include "kernels/cuda/extent.h"

namespace hedgerow::gpu {

// Bags of consecutive items, with fewer than 2^31 items in all.
struct Bags {
  int64_t count;
  int64_t items;
  // The length of every bag, if `offsets` is null.
  int64_t length;
  // On the GPU. Bag b holds the items [offsets[b], offsets[b + 1]).
  const int64_t* offsets = nullptr;
  // Each item's bag, from MapItemsToBags. Gradients need it if there are offsets.
  const int32_t* bag_of = nullptr;

  HEDGEROW_DEVICE int64_t Begin(int64_t bag) const {
    return offsets != nullptr ? offsets[bag] : bag * length;
  }
  HEDGEROW_DEVICE int64_t End(int64_t bag) const { return Begin(bag + 1); }
  HEDGEROW_DEVICE int64_t BagOf(int64_t item) const {
    if (bag_of != nullptr) return bag_of[item];
    return static_cast<uint32_t>(item) / static_cast<uint32_t>(length);
  }
};

// For bags with offsets.
void MapItemsToBags(const Bags& bags, int32_t* bag_of);

}  // namespace hedgerow::gpu
