#pragma once

#include <cstdint>
#include <span>

namespace hedgerow {

// One rank's line to the others that share its batches. All ranks make the same calls in the same
// order, each on a thread of its own. Data lies in the memory of the rank's place; on a GPU the
// transfers are work of the current queue.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // Gives each rank one number, and takes one from each. These lie on the host, and the call waits.
  virtual void SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) = 0;

  // Both buffers hold a run of items for each rank in turn, with as many as the counts say.
  virtual void AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                        std::span<const int64_t> received_counts, int64_t item_bytes) = 0;

  // Every rank gets the same bits. `sum` may be `values`.
  virtual void AllReduce(const float* values, int64_t n, float* sum) = 0;

  // For a rank that has failed: the calls of all ranks, now and later, throw and do not wait.
  // Ranks that are processes leave that to Cluster::Together.
  virtual void Abort() noexcept {}
};

}  // namespace hedgerow
