#pragma once

#include <cstdint>
#include <span>

namespace hedgerow {

// The collective operations between the ranks that share a batch. All ranks make the same calls in
// the same order, each on a thread of its own. The buffers are on the rank's device, and on a GPU
// the transfers go on the current queue.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // Sends one number to each rank, and receives one from each. These lie on the host, and the call
  // waits.
  virtual void SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) = 0;

  // Both buffers hold a run of items for each rank in turn, with as many as the counts say.
  virtual void AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                        std::span<const int64_t> received_counts, int64_t item_bytes) = 0;

  // Adds up `values` over the ranks. Every rank gets the same bits. `sum` may be `values`.
  virtual void AllReduce(const float* values, int64_t n, float* sum) = 0;

  // A rank that has failed calls this. From then on the calls of all ranks throw and do not wait.
  // Ranks that are processes use Cluster::Together instead.
  virtual void Abort() noexcept {}
};

}  // namespace hedgerow
