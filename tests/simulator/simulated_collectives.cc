// Transfers among simulated GPUs. They go through each rank's queue, which checks whose memory it
// is given.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "framework/cuda/collectives.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {
namespace {

using Parts = std::span<const CollectivePart>;

gpu::Queue& QueueOf(const CollectivePart& part) { return *static_cast<gpu::Queue*>(part.stream); }

int64_t StartOfRun(std::span<const int64_t> counts, size_t rank) {
  const std::span<const int64_t> before = counts.first(rank);
  return std::accumulate(before.begin(), before.end(), int64_t{0});
}

class SimulatedCollectives final : public Collectives {
 public:
  void* CurrentStream() override { return &gpu::CurrentQueue(); }

  void AllToAll(Parts parts, int64_t item_bytes) override {
    for (size_t from = 0; from < parts.size(); ++from) {
      for (size_t to = 0; to < parts.size(); ++to) {
        const CollectivePart& sender = parts[from];
        const CollectivePart& receiver = parts[to];
        if (sender.sent_counts[to] != receiver.received_counts[from]) {
          throw std::logic_error("two ranks disagree on the length of a run");
        }
        std::vector<std::byte> run(sender.sent_counts[to] * item_bytes);
        QueueOf(sender).Download(run.data(),
                                 sender.sent + StartOfRun(sender.sent_counts, to) * item_bytes,
                                 std::ssize(run));
        QueueOf(receiver).Upload(
            receiver.received + StartOfRun(receiver.received_counts, from) * item_bytes, run.data(),
            std::ssize(run));
      }
    }
  }

  void AllReduce(Parts parts, int64_t floats) override {
    const int64_t bytes = floats * int64_t{sizeof(float)};
    std::vector<float> sum(floats);
    std::vector<float> addend(floats);
    for (const CollectivePart& part : parts) {
      QueueOf(part).Download(addend.data(), part.sent, bytes);
      for (int64_t i = 0; i < floats; ++i) sum[i] += addend[i];
    }
    for (const CollectivePart& part : parts) QueueOf(part).Upload(part.received, sum.data(), bytes);
  }

  void Abort() noexcept override {}
};

// What the ranks that have joined under one id have started. They must be threads of this process.
struct StartedParts {
  std::mutex mutex;
  std::map<int, CollectivePart> of_rank;
};

// As on a GPU, starting waits for no peer: the last rank to start a transfer carries it out.
class JoinedCollectives final : public Collectives {
 public:
  JoinedCollectives(StartedParts& started, int rank, int ranks)
      : started_(&started), rank_(rank), ranks_(ranks) {}
  JoinedCollectives(const JoinedCollectives&) = delete;
  JoinedCollectives& operator=(const JoinedCollectives&) = delete;
  ~JoinedCollectives() override {
    const std::scoped_lock lock(started_->mutex);
    if (!started_->of_rank.contains(rank_)) return;
    std::fputs("a simulated GPU is left spinning on a transfer that a peer never started\n",
               stderr);
    std::abort();
  }

  void* CurrentStream() override { return whole_.CurrentStream(); }

  void AllToAll(Parts own, int64_t item_bytes) override {
    Start(own.front(), [&](Parts all) { whole_.AllToAll(all, item_bytes); });
  }

  void AllReduce(Parts own, int64_t floats) override {
    if (floats < 0) throw std::invalid_argument("an all-reduce has a negative length");
    Start(own.front(), [&](Parts all) { whole_.AllReduce(all, floats); });
  }

  void Abort() noexcept override {
    const std::scoped_lock lock(started_->mutex);
    started_->of_rank.erase(rank_);
  }

 private:
  void Start(const CollectivePart& own, FunctionRef<void(Parts)> transfer) {
    const std::scoped_lock lock(started_->mutex);
    started_->of_rank[rank_] = own;
    if (std::ssize(started_->of_rank) < ranks_) return;
    std::vector<CollectivePart> all;
    for (const auto& entry : std::exchange(started_->of_rank, {})) all.push_back(entry.second);
    transfer(all);
  }

  SimulatedCollectives whole_;
  StartedParts* started_;
  int rank_;
  int ranks_;
};

}  // namespace

std::unique_ptr<Collectives> OpenCollectives(std::span<gpu::Gpu* const> /*gpus*/) {
  return std::make_unique<SimulatedCollectives>();
}

CollectivesId NewCollectivesId() {
  static std::atomic<int> made = 0;
  CollectivesId id{};
  std::to_string(++made).copy(id.data(), id.size());
  return id;
}

std::unique_ptr<Collectives> JoinCollectives(const CollectivesId& id, int rank, int ranks,
                                             gpu::Gpu& /*gpu*/) {
  static std::mutex mutex;
  static std::map<CollectivesId, StartedParts> started;
  const std::scoped_lock lock(mutex);
  return std::make_unique<JoinedCollectives>(started[id], rank, ranks);
}

}  // namespace hedgerow
