#include "data/formats/synth.h"

#include <numeric>
#include <set>
#include <unordered_map>

#include "jobs/metrics/binary_metrics.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

TEST(SynthThreads, ARowDependsOnlyOnTheSeedAndItsNumber) {
  const std::string whole = SyntheticLog(2500) + SyntheticLog(31000, 1, 2500);
  for (const int threads : {1, 2, 7}) {
    cpu::RunWithThreads(threads, [&] { EXPECT_TRUE(SyntheticLog(33500) == whole) << threads; });
  }
  EXPECT_NE(SyntheticLog(1, 2), SyntheticLog(1, 1));
}

TEST(Synth, HasTheShapeOfTheCriteoLog) {
  const Examples log = ReadText(SyntheticLog(5000));
  EXPECT_NEAR(std::reduce(log.labels.begin(), log.labels.end()) / 5000, 0.21, 0.03);
  const auto distinct = [&](size_t id) {
    std::set<uint64_t> keys;
    for (size_t i = id - 1; i < log.keys.size(); i += 26) keys.insert(log.keys[i]);
    return keys.size();
  };
  EXPECT_EQ(distinct(6), 24);
  EXPECT_EQ(distinct(9), 3);
  EXPECT_GT(distinct(3), 1500);
  EXPECT_LT(distinct(3), 2500);
}

TEST(Synth, ClickRatesOfOneSeedPredictAnother) {
  const Examples train = ReadText(SyntheticLog(10000, 1));
  const Examples test = ReadText(SyntheticLog(3000, 2));
  std::unordered_map<uint64_t, std::pair<float, float>> excess_and_shows;
  for (size_t i = 0; i < train.keys.size(); ++i) {
    auto& [excess, shows] = excess_and_shows[train.keys[i]];
    excess += train.labels[i / 26] - 0.21F;
    ++shows;
  }
  std::vector<float> scores(3000);
  for (size_t i = 0; i < test.keys.size(); ++i) {
    const auto [excess, shows] = excess_and_shows[test.keys[i]];
    scores[i / 26] += excess / (shows + 200);
  }
  for (float& score : scores) score = 1 / (1 + std::exp(-score));
  BinaryMetrics metrics;
  metrics.Add({test.labels, scores});
  EXPECT_GT(metrics.Report().auc, 0.58);
}

TEST(Synth, RefusesRowsOutOfRange) {
  EXPECT_EQ(SyntheticLog(0), "");
  EXPECT_THAT([] { SyntheticLog(-1); }, Refuses("rows is -1"));
  EXPECT_THAT([] { SyntheticLog(2, 1, INT64_MAX); }, Refuses("first row"));
}

}  // namespace
}  // namespace hedgerow::testing
