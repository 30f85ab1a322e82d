#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "framework/cluster/exchange.h"
#include "kernels/cpu/function_ref.h"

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

// The processes of one job, each a rank. All make the same calls in the same order, one at a time.
class Cluster final : public Exchange {
 public:
  explicit Cluster(std::unique_ptr<Network> network);
  // The cluster of a run without MPI. It has a single rank, and any threads may use it at once.
  static Cluster& Alone();

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  bool alone() const { return ranks_ == 1; }
  // Rank 0 prints, measures and commits for all.
  bool leads() const { return rank_ == 0; }
  // The bytes sent to other ranks so far.
  int64_t sent_bytes() const { return sent_bytes_; }

  // Runs `work` on all ranks. If it throws on one, the others stop at their next call of this
  // object, and all throw the error of the lowest rank that failed. The cluster can then be used
  // again.
  void Together(FunctionRef<void()> work);

  void SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) override;
  void AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                std::span<const int64_t> received_counts, int64_t item_bytes) override;
  // Adds in order of rank, so the bits depend on neither the network nor MPI's settings.
  void AllReduce(const float* values, int64_t n, float* sum) override;

  void Barrier() { Sum(0); }
  int64_t Sum(int64_t own);
  bool Any(bool own) { return Sum(own ? 1 : 0) > 0; }

  // Gives every rank the bytes of all ranks.
  std::vector<std::string> AllGather(std::string_view own);
  // Gives the leader the bytes of all ranks. The others get an empty list.
  std::vector<std::string> Gather(std::string_view own);

  // These give every rank the leader's value.
  std::string BroadcastText(std::string_view own);
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  Value Broadcast(Value own) {
    BroadcastBytes(std::as_writable_bytes(std::span(&own, 1)));
    return own;
  }

  // Refuses ranks whose texts differ, saying that they disagree on `what`.
  void RequireSame(std::string_view what, std::string_view own);

  // Holds the exchange between the ranks' GPUs that start at `first_gpu`, which all plans share. It
  // lives here because closing it may wait for the other ranks, so one rank's error must not
  // destroy it.
  std::unique_ptr<Exchange>& gpu_exchange(int first_gpu) { return gpu_exchanges_[first_gpu]; }

 private:
  struct Failure {
    bool is_input;
    std::string message;
  };

  Cluster() = default;

  // Sends `sent_` and fills `received_`, and then clears both.
  void Swap();
  void BroadcastBytes(std::span<std::byte> bytes);
  std::vector<std::string> Collect(std::string_view own, bool for_all);
  // Picks the failure that all ranks report. Call it after the network has given up.
  Failure AgreeOnFailure(const std::optional<Failure>& own);

  std::unique_ptr<Network> network_;
  std::map<int, std::unique_ptr<Exchange>> gpu_exchanges_;
  int rank_ = 0;
  int ranks_ = 1;
  int64_t sent_bytes_ = 0;
  // Set from when another rank's failure is known until Together throws it.
  std::optional<Failure> failure_;

  std::vector<std::span<const std::byte>> sent_;
  std::vector<std::span<std::byte>> received_;
  std::vector<int64_t> numbers_;
  std::vector<float> addends_;
};

}  // namespace hedgerow
