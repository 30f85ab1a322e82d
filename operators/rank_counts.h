#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "framework/cluster/exchange.h"
#include "framework/tensor/shape.h"

namespace hedgerow {

// A number for each rank, such as the lengths of the runs of an all-to-all exchange. Its memory
// only grows.
class RankCounts {
 public:
  // The lengths of the sequences of a single level.
  std::span<const int64_t> Of(const Lod& runs) {
    const std::vector<int64_t>& offsets = *runs[0].offsets;
    counts_.resize(offsets.size() - 1);
    std::adjacent_difference(offsets.begin() + 1, offsets.end(), counts_.begin());
    return counts_;
  }

  // What each rank has for this one, given what this one has for each.
  std::span<const int64_t> Swap(Exchange& exchange, std::span<const int64_t> sent) {
    counts_.resize(sent.size());
    exchange.SwapCounts(sent, counts_);
    return counts_;
  }

  // Each rank's `own`.
  void Gather(Exchange& exchange, int64_t own) {
    repeated_.assign(static_cast<size_t>(exchange.ranks()), own);
    Swap(exchange, repeated_);
  }

  int64_t SumBefore(int rank) const {
    return std::accumulate(counts_.begin(), counts_.begin() + rank, int64_t{0});
  }
  int64_t Sum() const { return SumBefore(static_cast<int>(counts_.size())); }

  // Sequences of these lengths. The next call changes them.
  Lod AsRuns() {
    offsets_->resize(counts_.size() + 1);
    std::partial_sum(counts_.begin(), counts_.end(), offsets_->begin() + 1);
    Lod runs;
    runs.Push({offsets_});
    return runs;
  }

  // For the caller to fill.
  std::span<int64_t> Resize(int ranks) {
    counts_.resize(static_cast<size_t>(ranks));
    return counts_;
  }

 private:
  std::vector<int64_t> counts_;
  std::vector<int64_t> repeated_;
  std::shared_ptr<std::vector<int64_t>> offsets_ = std::make_shared<std::vector<int64_t>>();
};

}  // namespace hedgerow
