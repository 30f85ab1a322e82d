#pragma once

#include <vector>

#include "framework/operator.h"
#include "kernels/cpu/pool.h"

namespace hedgerow {

// Finds the bags that one level of an LoD makes of a tensor's rows. Its memory only grows.
class BagFinder {
 public:
  // The result lasts until the next call.
  cpu::Bags Find(const Lod& lod, int level) {
    int64_t length = 1;
    for (int inner = level; inner < lod.depth() && length != kUnknown; ++inner) {
      length = lod[inner].fixed_length == kUnknown ? kUnknown : length * lod[inner].fixed_length;
    }
    if (length != kUnknown) return Equal(lod[level].sequences(), length);
    equal_length_ = kUnknown;
    is_mapped_ = false;
    const std::span<const int64_t> offsets = lod.RowOffsets(level, offsets_);
    return {offsets.data(), std::ssize(offsets) - 1};
  }

  // The same for `count` bags of one length. They are kept for the next batch.
  cpu::Bags Equal(int64_t count, int64_t length) {
    if (length != equal_length_ || count + 1 != std::ssize(offsets_)) {
      offsets_.resize(static_cast<size_t>(count) + 1);
      for (int64_t b = 0; b <= count; ++b) offsets_[static_cast<size_t>(b)] = b * length;
      equal_length_ = length;
      is_mapped_ = false;
    }
    return {offsets_.data(), count};
  }

  // The bag of each item, for the bags last found. `factors` is as for cpu::MapItemsToBags.
  const int32_t* BagOfItems(cpu::PoolMode mode, cpu::Bags bags, const float* weights,
                            float* factors) {
    if (is_mapped_ && factors == nullptr) return bag_of_.data();
    bag_of_.resize(static_cast<size_t>(bags.offsets[bags.count]));
    cpu::MapItemsToBags(mode, bags, weights, bag_of_.data(), factors);
    is_mapped_ = true;
    return bag_of_.data();
  }

 private:
  std::vector<int64_t> offsets_;
  int64_t equal_length_ = kUnknown;
  std::vector<int32_t> bag_of_;
  bool is_mapped_ = false;
};

inline void RequireLod(const VarMeta& x) {
  Require(x.lod.depth() > 0 && x.shape.rank() > 0,
          "X has no LoD to group its rows by; the ids that it comes from need `lod_level` in the "
          "program and \"lod\" in a feed");
}

}  // namespace hedgerow
