#pragma once

#include <vector>

#include "framework/tensor/lod_tensor.h"
#include "kernels/cuda/pool.h"
#include "kernels/gpu/array.h"

namespace hedgerow {

// Finds the bags that one level of an LoD makes of a tensor's rows. Bags of a fixed length cost
// nothing; others are uploaded. A result lasts until the next call.
class GpuBagFinder {
 public:
  gpu::Bags Find(const Lod& lod, int level) {
    const int64_t count = lod[level].sequences();
    int64_t length = 1;
    for (int inner = level; inner < lod.depth() && length != kUnknown; ++inner) {
      length = lod[inner].fixed_length == kUnknown ? kUnknown : length * lod[inner].fixed_length;
    }
    if (length != kUnknown) return {count, count * length, length};
    const std::span<const int64_t> offsets = lod.RowOffsets(level, host_offsets_);
    return {count, offsets.back(), 0, offsets_.Upload(offsets)};
  }

  // Returns the same bags with a map from each item to its bag.
  gpu::Bags Mapped(gpu::Bags bags) {
    if (bags.offsets == nullptr) return bags;
    gpu::MapItemsToBags(bags, bag_of_.Reserve(bags.items));
    bags.bag_of = bag_of_.data();
    return bags;
  }

 private:
  std::vector<int64_t> host_offsets_;
  gpu::Array<int64_t> offsets_;
  gpu::Array<int32_t> bag_of_;
};

}  // namespace hedgerow
