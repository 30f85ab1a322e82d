// What the CUDA module installs as it loads, and its two exchanges between GPUs.
#include <condition_variable>
#include <exception>
#include <mutex>

#include "framework/base/error.h"
#include "framework/cluster/cluster.h"
#include "framework/cuda/collectives.h"
#include "framework/cuda/gpu_table.h"
#include "framework/gpu/backend.h"
#include "framework/registry/registry.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow {
namespace {

// The exchange among the threads of one process, which each drive a GPU.
//
// A transfer spins on its GPU until its peers join in, and allocating, freeing or loading a kernel
// can wait for every GPU. A rank that did so before its own part would wait for ever. So the ranks
// meet on the host, and the last to come starts all parts at once.

class RankMeeting {
 public:
  using Parts = std::span<const CollectivePart>;

  explicit RankMeeting(std::span<gpu::Gpu* const> gpus)
      : collectives_(OpenCollectives(gpus)), parts_(gpus.size()) {}

  int ranks() const { return static_cast<int>(parts_.size()); }
  Collectives& collectives() const { return *collectives_; }

  // Returns once all ranks have come, and one of them has called `act`.
  void Attend(int rank, const CollectivePart& part, FunctionRef<void(Parts)> act) {
    std::unique_lock lock(mutex_);
    const uint64_t round = rounds_;
    parts_[static_cast<size_t>(rank)] = part;
    if (!aborted_ && ++present_ == ranks()) {
      act(parts_);
      present_ = 0;
      ++rounds_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return rounds_ != round || aborted_; });
    if (rounds_ == round) throw Error("the exchange between the GPUs has ended with an error");
  }

  void Abort() noexcept {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(aborted_, true)) return;
    changed_.notify_all();
    collectives_->Abort();
  }

 private:
  std::unique_ptr<Collectives> collectives_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<CollectivePart> parts_;
  int present_ = 0;
  uint64_t rounds_ = 0;
  bool aborted_ = false;
};

class GpuExchange final : public Exchange {
 public:
  GpuExchange(std::shared_ptr<RankMeeting> meeting, int rank)
      : meeting_(std::move(meeting)), rank_(rank) {}

  int rank() const override { return rank_; }
  int ranks() const override { return meeting_->ranks(); }

  void SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) override {
    meeting_->Attend(
        rank_, {.received = reinterpret_cast<std::byte*>(received.data()), .sent_counts = sent},
        [](RankMeeting::Parts parts) {
          for (size_t to = 0; to < parts.size(); ++to) {
            auto* counts = reinterpret_cast<int64_t*>(parts[to].received);
            for (const CollectivePart& from : parts) *counts++ = from.sent_counts[to];
          }
        });
  }

  void AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                std::span<const int64_t> received_counts, int64_t item_bytes) override {
    Collectives& collectives = meeting_->collectives();
    meeting_->Attend(rank_,
                     {collectives.CurrentStream(), static_cast<const std::byte*>(sent),
                      static_cast<std::byte*>(received), sent_counts, received_counts},
                     [&](RankMeeting::Parts parts) { collectives.AllToAll(parts, item_bytes); });
  }

  void AllReduce(const float* values, int64_t n, float* sum) override {
    Collectives& collectives = meeting_->collectives();
    meeting_->Attend(rank_,
                     {collectives.CurrentStream(), reinterpret_cast<const std::byte*>(values),
                      reinterpret_cast<std::byte*>(sum)},
                     [&](RankMeeting::Parts parts) { collectives.AllReduce(parts, n); });
  }

  void Abort() noexcept override { meeting_->Abort(); }

 private:
  std::shared_ptr<RankMeeting> meeting_;
  int rank_;
};

// The exchange among the processes of a cluster, which each drive a GPU.
//
// A transfer spins on its GPU until its peers join in, and a host that waits for that GPU hears of
// no failure. So the ranks meet on the host before a transfer, to know that all will start it, and
// after, to know that all have.

class ClusterGpuExchange final : public Exchange {
 public:
  ClusterGpuExchange(Cluster& cluster, std::unique_ptr<Collectives> collectives)
      : cluster_(&cluster), collectives_(std::move(collectives)) {}

  int rank() const override { return cluster_->rank(); }
  int ranks() const override { return cluster_->ranks(); }

  void SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) override {
    cluster_->SwapCounts(sent, received);
  }

  void AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                std::span<const int64_t> received_counts, int64_t item_bytes) override {
    const CollectivePart part{collectives_->CurrentStream(), static_cast<const std::byte*>(sent),
                              static_cast<std::byte*>(received), sent_counts, received_counts};
    StartOnAllRanks([&] { collectives_->AllToAll({&part, 1}, item_bytes); });
  }

  void AllReduce(const float* values, int64_t n, float* sum) override {
    const CollectivePart part{collectives_->CurrentStream(),
                              reinterpret_cast<const std::byte*>(values),
                              reinterpret_cast<std::byte*>(sum)};
    StartOnAllRanks([&] { collectives_->AllReduce({&part, 1}, n); });
  }

 private:
  // Either all ranks start the transfer or all abort, so other errors leave the exchange usable.
  void StartOnAllRanks(FunctionRef<void()> start) {
    if (aborted_) throw Error("the exchange between the GPUs has ended with an error");
    cluster_->Barrier();
    std::exception_ptr error;
    try {
      start();
    } catch (...) {
      error = std::current_exception();
    }
    if (!cluster_->Any(error != nullptr)) return;
    // This comes last, as aborting may wait for the other ranks to abort.
    aborted_ = true;
    collectives_->Abort();
    if (error) std::rethrow_exception(error);
    // This throws once the rank that failed gives up, so that its error is the one reported.
    cluster_->Barrier();
    throw Error("another rank could not start a transfer between the GPUs");
  }

  Cluster* cluster_;
  std::unique_ptr<Collectives> collectives_;
  bool aborted_ = false;
};

std::vector<std::unique_ptr<Exchange>> ConnectGpus(std::span<gpu::Gpu* const> gpus) {
  const auto meeting = std::make_shared<RankMeeting>(gpus);
  std::vector<std::unique_ptr<Exchange>> exchanges;
  exchanges.reserve(gpus.size());
  for (int rank = 0; rank < meeting->ranks(); ++rank) {
    exchanges.push_back(std::make_unique<GpuExchange>(meeting, rank));
  }
  return exchanges;
}

std::unique_ptr<Exchange> JoinGpus(Cluster& cluster, gpu::Gpu& gpu) {
  const CollectivesId id =
      cluster.Broadcast(cluster.leads() ? NewCollectivesId() : CollectivesId());
  // Joining would wait for ever for a rank that has failed.
  cluster.Barrier();
  return std::make_unique<ClusterGpuExchange>(
      cluster, JoinCollectives(id, cluster.rank(), cluster.ranks(), gpu));
}

std::unique_ptr<TableMirror> Mirror(Table& table, MirrorOptions options) {
  return std::make_unique<GpuTable>(table, std::move(options));
}

HEDGEROW_AT_LOAD("the CUDA module", InstallGpuBackend({&gpu::ListGpus, &gpu::OpenGpu, &Mirror,
                                                       &ConnectGpus, &JoinGpus}));

}  // namespace
}  // namespace hedgerow
