#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "framework/gpu/backend.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

// One rank's part in a transfer among GPUs.
struct CollectivePart {
  // From Collectives::CurrentStream, on that rank's thread.
  void* stream = nullptr;
  const std::byte* sent = nullptr;
  std::byte* received = nullptr;
  // For an all-to-all: as in Exchange.
  std::span<const int64_t> sent_counts = {};
  std::span<const int64_t> received_counts = {};
};

// Starts transfers among GPUs, with the parts of all of this process's ranks in one call. Only
// CurrentStream may be called by several threads at once.
class Collectives {
 public:
  virtual ~Collectives() = default;

  // Starts the current queue's work, and returns the stream on which a transfer can follow it.
  virtual void* CurrentStream() = 0;
  virtual void AllToAll(std::span<const CollectivePart> parts, int64_t item_bytes) = 0;
  virtual void AllReduce(std::span<const CollectivePart> parts, int64_t floats) = 0;
  // Stops the transfers that are under way. No other may follow.
  virtual void Abort() noexcept = 0;
};

// The id by which the processes of one job find each other.
using CollectivesId = std::array<char, 128>;

// vendor/ defines these with NCCL, and the tests' simulator without.

// For ranks that are all in this process.
std::unique_ptr<Collectives> OpenCollectives(std::span<gpu::Gpu* const> gpus);

// For one rank in each process. One of them makes the id, and each may wait for all to join.
CollectivesId NewCollectivesId();
std::unique_ptr<Collectives> JoinCollectives(const CollectivesId& id, int rank, int ranks,
                                             gpu::Gpu& gpu);

}  // namespace hedgerow
