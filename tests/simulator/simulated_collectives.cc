// Transfers among simulated GPUs. They go through each rank's queue, which checks whose memory it
// is given.
#include <numeric>
#include <stdexcept>
#include <vector>

#include "framework/cuda/collectives.h"

namespace hedgerow {
namespace {

gpu::Queue& QueueOf(const CollectivePart& part) { return *static_cast<gpu::Queue*>(part.stream); }

int64_t StartOfRun(std::span<const int64_t> counts, size_t rank) {
  const std::span<const int64_t> before = counts.first(rank);
  return std::accumulate(before.begin(), before.end(), int64_t{0});
}

class SimulatedCollectives final : public Collectives {
 public:
  void* CurrentStream() override { return &gpu::CurrentQueue(); }

  void AllToAll(std::span<const CollectivePart> parts, int64_t item_bytes) override {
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

  void AllReduce(std::span<const CollectivePart> parts, int64_t floats) override {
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

}  // namespace

std::unique_ptr<Collectives> OpenCollectives(std::span<gpu::Gpu* const> /*gpus*/) {
  return std::make_unique<SimulatedCollectives>();
}

}  // namespace hedgerow
