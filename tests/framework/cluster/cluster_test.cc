#include "framework/cluster/cluster.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"
#include "tests/support/thread_ranks.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::StrEq;
using ::testing::ThrowsMessage;

// In floats, (1e8 + 1) - 1e8 is 0 and (1e8 - 1e8) + 1 is 1. The sizes take one round and two.
TEST(ClusterOnThreads, AllReduceAddsInOrderOfRank) {
  for (const int64_t n : {0, 1, 2, 100, 10001}) {
    OnRanks(4, [&](Cluster& cluster) {
      std::vector<float> values(n);
      std::vector<float> expected(n);
      for (int64_t i = 0; i < n; ++i) {
        expected[i] = static_cast<float>(i);
        values[i] = std::array{1e8F, 1.0F, -1e8F, expected[i]}[cluster.rank()];
      }
      std::vector<float> sums(n);
      cluster.AllReduce(values.data(), n, sums.data());
      EXPECT_EQ(sums, expected);
      cluster.AllReduce(values.data(), n, values.data());
      EXPECT_EQ(values, expected);
    });
  }
}

TEST(ClusterOnThreads, AllToAllTakesUnevenRunsAndCountsOnlyWhatLeaves) {
  OnRanks(3, [](Cluster& cluster) {
    // Each rank has as many items for another as that one's number.
    const int rank = cluster.rank();
    const std::vector<int64_t> counts = {0, 1, 2};
    const std::vector<int32_t> items = {10 * rank, 10 * rank + 1, 10 * rank + 2};
    std::vector<int64_t> coming(3);
    cluster.SwapCounts(counts, coming);
    EXPECT_THAT(coming, ElementsAre(rank, rank, rank));
    std::vector<int32_t> received(static_cast<size_t>(3 * rank));
    const int64_t before = cluster.sent_bytes();
    cluster.AllToAll(items.data(), counts, received.data(), coming, sizeof(int32_t));
    const std::vector<int32_t> expected[] = {{}, {0, 10, 20}, {1, 2, 11, 12, 21, 22}};
    EXPECT_EQ(received, expected[rank]);
    EXPECT_EQ(cluster.sent_bytes() - before, 4 * (3 - rank));
  });
}

TEST(ClusterOnThreads, GathersAndBroadcastsTextsOfAnyLength) {
  OnRanks(3, [](Cluster& cluster) {
    const std::string own(cluster.rank(), 'x');
    const std::vector<std::string> all = {"", "x", "xx"};
    EXPECT_EQ(cluster.AllGather(own), all);
    EXPECT_EQ(cluster.Gather(own), cluster.leads() ? all : std::vector<std::string>());
    EXPECT_EQ(cluster.BroadcastText(own), "");
    EXPECT_EQ(cluster.BroadcastText(own + "y"), "y");
    EXPECT_EQ(cluster.Sum(cluster.rank() + 1), 6);
    EXPECT_TRUE(cluster.Any(cluster.rank() == 2));
    EXPECT_FALSE(cluster.Any(false));
  });
}

TEST(ClusterOnThreads, OneRanksFailureIsThrownOnAllWhichThenGoOn) {
  OnRanks(3, [](Cluster& cluster) {
    const auto fail_in = [&](int round) {
      cluster.Together([&] {
        for (int i = 0; i <= 2; ++i) {
          Require(cluster.rank() != 1 || i != round, "a bad line");
          if (i < 2) cluster.Barrier();
        }
      });
    };
    for (const int round : {0, 1, 2}) {
      EXPECT_THAT([&] { fail_in(round); }, ThrowsMessage<InputError>(StrEq("rank 1: a bad line")));
      EXPECT_EQ(cluster.Sum(1), 3);
    }
  });
}

TEST(ClusterOnThreads, TheLowestRankThatFailedSpeaksAndKeepsItsKindOfError) {
  const auto job = [] {
    OnRanks(3, [](Cluster& cluster) {
      if (cluster.rank() == 1) throw Error("a full disk");
      Require(cluster.rank() != 2, "a bad line");
    });
  };
  EXPECT_THAT(job, ThrowsMessage<Error>(StrEq("rank 1: a full disk")));
  EXPECT_THAT(job, ::testing::Not(Refuses("a full disk")));
}

TEST(ClusterOnThreads, RanksThatDisagreeAreRefusedWithOneMessage) {
  const auto job = [] {
    OnRanks(3, [](Cluster& cluster) {
      cluster.RequireSame("the seed", "1");
      cluster.RequireSame("the program", cluster.rank() == 2 ? "b" : "a");
    });
  };
  EXPECT_THAT(job, ThrowsMessage<InputError>(
                       StrEq("the ranks disagree on the program: rank 0 has a, and rank 2 has b")));
}

}  // namespace
}  // namespace hedgerow::testing
