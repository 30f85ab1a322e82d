#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace hedgerow {

// Counts distinct hashes: exactly below kKept, and from there on within about 1%, by how small the
// kKept smallest are.
class DistinctCounter {
 public:
  static constexpr size_t kKept = 1 << 14;

  void Add(uint64_t hash) {
    if (hash > largest_) return;
    hashes_.push_back(hash);
    if (hashes_.size() == 2 * kKept) Compact();
  }

  int64_t Count() {
    Compact();
    if (exact()) return std::ssize(hashes_);
    return std::llround(static_cast<double>(kKept - 1) /
                        std::ldexp(static_cast<double>(largest_), -64));
  }
  // Of the last Count.
  bool exact() const { return hashes_.size() < kKept; }

 private:
  void Compact() {
    std::ranges::sort(hashes_);
    hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
    if (exact()) return;
    hashes_.resize(kKept);
    largest_ = hashes_.back();
  }

  std::vector<uint64_t> hashes_;
  uint64_t largest_ = UINT64_MAX;
};

}  // namespace hedgerow
