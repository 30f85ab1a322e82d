// The exchange among the processes of a cluster, which each drive a GPU.
//
// A transfer spins on its GPU until its peers join in, and a host that waits for that GPU hears of
// no failure. So the ranks meet on the host before a transfer, to know that all will start it, and
// after, to know that all have.

#include <exception>

#include "framework/base/error.h"
#include "framework/cluster/cluster.h"
#include "framework/cuda/collectives.h"

namespace hedgerow {
namespace {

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
  // An error from elsewhere leaves no transfer half begun, so the exchange outlasts it.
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

}  // namespace

std::unique_ptr<Exchange> JoinGpus(Cluster& cluster, gpu::Gpu& gpu) {
  const CollectivesId id =
      cluster.Broadcast(cluster.leads() ? NewCollectivesId() : CollectivesId());
  // Joining would wait for ever for a rank that has failed.
  cluster.Barrier();
  return std::make_unique<ClusterGpuExchange>(
      cluster, JoinCollectives(id, cluster.rank(), cluster.ranks(), gpu));
}

}  // namespace hedgerow
