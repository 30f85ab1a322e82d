#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace hedgerow {

// Moves bytes between the processes of a Cluster. The MPI module implements it. If another process
// dies or falls silent, it ends this one with a message and status 1.
class Network {
 public:
  // Waits until all ranks leave.
  virtual ~Network() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // Sends sent[i] to rank i, and fills received[i] from it. Sender and receiver must agree on each
  // length, and an empty buffer costs nothing. If another rank has given up, this gives up too and
  // returns false.
  virtual bool Swap(std::span<const std::span<const std::byte>> sent,
                    std::span<const std::span<std::byte>> received) = 0;

  // Makes the other ranks give up in the first Swap in which they expect something from this one.
  // Returns once all have, with whatever was under way discarded, so that all may Swap again.
  virtual void GiveUp() = 0;
};

struct NetworkOptions {
  // The silence after which a rank counts as lost.
  int64_t timeout_seconds = 60;
  // Longer buffers are split, as MPI counts in 32 bits.
  int64_t message_bytes = int64_t{1} << 30;
};

using NetworkOpener = std::unique_ptr<Network> (*)(const NetworkOptions& options);

// The module calls this as it loads.
void InstallNetwork(NetworkOpener open);

// Loads the module and joins the other ranks. A process can do so only once.
std::unique_ptr<Network> OpenNetwork(const NetworkOptions& options);

// Loads the module without starting MPI, or refuses with the cause.
void LoadMpiModule();

}  // namespace hedgerow
