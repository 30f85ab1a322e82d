#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

#include "tests/gpu/ranks.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class GpuExchangeOnThreads : public GpuRanksTest {
 protected:
  // Calls `work` on each rank's thread, with a queue of its GPU.
  static void OnEachRank(const GpuTeam& team, FunctionRef<void(Exchange&)> work) {
    team.RunTogether([&](int rank) {
      const std::unique_ptr<gpu::Queue> queue = team.gpu(rank).NewQueue({});
      const gpu::UseQueue use(queue.get());
      work(*team.exchange(rank));
    });
  }

  // Some runs are empty, and on a real GPU the others take many packets.
  static std::vector<int64_t> RunBetween(int from, int to) {
    const int length = (2 * from + to + 1) % 3 * (IsSimulated() ? 2 : 1000003);
    std::vector<int64_t> run(length);
    std::iota(run.begin(), run.end(), (int64_t{from} * 8 + to) << 40);
    return run;
  }

  static void ExpectRunsArrive(Exchange& exchange) {
    std::vector<int64_t> sent;
    std::vector<int64_t> expected;
    std::vector<int64_t> sent_counts;
    for (int peer = 0; peer < exchange.ranks(); ++peer) {
      const std::vector<int64_t> run = RunBetween(exchange.rank(), peer);
      sent_counts.push_back(std::ssize(run));
      std::ranges::copy(run, std::back_inserter(sent));
      std::ranges::copy(RunBetween(peer, exchange.rank()), std::back_inserter(expected));
    }
    std::vector<int64_t> counts(sent_counts.size());
    exchange.SwapCounts(sent_counts, counts);
    gpu::Array<int64_t> from;
    gpu::Array<int64_t> to;
    // The upload is still held when the transfer is asked for.
    gpu::CurrentQueue().BeginStep();
    exchange.AllToAll(from.Upload(sent), sent_counts, to.Reserve(std::ssize(expected)), counts,
                      sizeof(int64_t));
    gpu::CurrentQueue().EndStep();
    EXPECT_TRUE(Download(to.data(), std::ssize(expected)) == expected) << exchange.rank();
    std::ranges::fill(counts, 0);
    exchange.AllToAll(from.data(), counts, to.data(), counts, sizeof(int64_t));
  }
};

TEST_F(GpuExchangeOnThreads, EachRankGetsItsRunsInOrderOfRank) {
  for (const int ranks : RankCountsAtHand()) {
    OnEachRank(GpuTeam(0, OnRanks(ranks).gpu),
               [](Exchange& exchange) { ExpectRunsArrive(exchange); });
  }
}

TEST_F(GpuExchangeOnThreads, EveryRankGetsTheSum) {
  for (const int ranks : RankCountsAtHand()) {
    OnEachRank(GpuTeam(0, OnRanks(ranks).gpu), [&](Exchange& exchange) {
      const std::vector<float> own = {1, static_cast<float>(1 << exchange.rank())};
      const auto all = static_cast<float>(ranks);
      const auto bits = static_cast<float>((1 << ranks) - 1);
      gpu::Array<float> values;
      gpu::Array<float> sum;
      exchange.AllReduce(values.Upload(own), 2, sum.Reserve(2));
      EXPECT_THAT(Download(sum.data(), 2), ::testing::ElementsAre(all, bits));
      exchange.AllReduce(sum.data(), 2, sum.data());
      exchange.AllReduce(sum.data(), 0, sum.data());
      EXPECT_THAT(Download(sum.data(), 2), ::testing::ElementsAre(all * all, all * bits));
    });
  }
}

TEST_F(GpuExchangeOnThreads, AnAbortEndsEveryCallNowAndLater) {
  for (const int ranks : RankCountsAtHand()) {
    const GpuTeam team(0, OnRanks(ranks).gpu);
    std::atomic<int> refused = 0;
    OnEachRank(team, [&](Exchange& exchange) {
      gpu::Array<float> value;
      value.Upload(std::vector{1.0F});
      exchange.AllReduce(value.data(), 1, value.data());
      if (exchange.rank() == ranks - 1) exchange.Abort();
      EXPECT_THAT([&] { exchange.AllReduce(value.data(), 1, value.data()); },
                  ThrowsMessage<Error>(HasSubstr("has ended with an error")));
      ++refused;
    });
    EXPECT_EQ(refused, ranks);
  }
}

}  // namespace
}  // namespace hedgerow::testing
