#include "jobs/metrics/class_metrics.h"

#include <cmath>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using Floats = std::vector<float>;

TaskReport OfClasses(const Floats& labels, const Floats& probabilities, const Floats& logits = {}) {
  ClassMetrics metrics(2);
  metrics.Add({labels, probabilities, logits});
  return metrics.Report();
}

TEST(ClassMetrics, AveragesOverBatchesAndGivesATieToTheFirstClass) {
  ClassMetrics metrics(3);
  metrics.Add({Floats{2, 0}, Floats{0.125, 0.125, 0.75, 0.25, 0.5, 0.25}});
  metrics.Add({Floats{1}, Floats{0.5, 0.5, 0}});
  const TaskReport report = metrics.Report();
  EXPECT_EQ(report.examples, 3);
  EXPECT_EQ(report.auc, std::nullopt);
  EXPECT_DOUBLE_EQ(*report.accuracy, 1.0 / 3);
  EXPECT_NEAR(*report.logloss, -std::log(0.75 * 0.25 * 0.5) / 3, 1e-12);
}

TEST(ClassMetrics, WeighsExamplesAndRanksTwoClasses) {
  ClassMetrics metrics(2);
  metrics.Add({.labels = Floats{1, 0, 0},
               .predictions = Floats{0.25, 0.75, 0.125, 0.875, 0.75, 0.25},
               .weights = Floats{4, 1, 3}});
  const TaskReport report = metrics.Report();
  EXPECT_EQ(report.accuracy, 7.0 / 8);
  EXPECT_EQ(report.auc, 0.75);
  EXPECT_NEAR(*report.normalised_entropy, -(7 * std::log(0.75) + std::log(0.125)) / 8 / std::log(2),
              1e-12);
}

TEST(ClassMetrics, PrefersLogitsToASaturatedProbability) {
  EXPECT_DOUBLE_EQ(*OfClasses({1}, {1, 0}, {1000, 200}).logloss, 800);
  EXPECT_DOUBLE_EQ(*OfClasses({1}, {1, 0}).logloss, 52 * std::log(2.0));
}

TEST(ClassMetrics, RefusesWhatIsNoClassOrNoDistribution) {
  for (const float label : {-1.0F, 2.0F, 0.5F}) {
    EXPECT_THAT([&] { OfClasses({label}, {0.5, 0.5}); }, Refuses(StrCat(label), "from 0 to 1"));
  }
  EXPECT_THAT([] { OfClasses({0}, {2, -1}); }, Refuses("holds 2", "softmax"));
  EXPECT_THAT([] { OfClasses({0}, {0.5, 0.25}); }, Refuses("sum to 0.75"));
  EXPECT_THROW(OfClasses({0}, {NAN, 1}), Error);
}

}  // namespace
}  // namespace hedgerow::testing
