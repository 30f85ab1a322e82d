#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/unique.h"

namespace hedgerow {

// cpu::Unique with memory of its own, which only grows.
class KeyGroups {
 public:
  void Build(std::span<const uint64_t> ids, std::optional<uint64_t> padding) {
    const size_t room = std::max(keys_.size(), ids.size() + 1);
    keys_.resize(room);
    index_.resize(room);
    offsets_.resize(room);
    order_.resize(room);
    distinct_ =
        cpu::Unique(ids.data(), std::ssize(ids), padding,
                    {keys_.data(), index_.data(), offsets_.data(), order_.data()}, scratch_);
  }

  std::span<const uint64_t> keys() const { return {keys_.data(), static_cast<size_t>(distinct_)}; }
  const int32_t* index() const { return index_.data(); }
  const int32_t* offsets() const { return offsets_.data(); }
  const int32_t* order() const { return order_.data(); }

 private:
  int64_t distinct_ = 0;
  std::vector<uint64_t> keys_;
  std::vector<int32_t> index_;
  std::vector<int32_t> offsets_;
  std::vector<int32_t> order_;
  cpu::UniqueScratch scratch_;
};

}  // namespace hedgerow
