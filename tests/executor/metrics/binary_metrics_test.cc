#include "executor/metrics/binary_metrics.h"

#include <cmath>
#include <random>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using Floats = std::vector<float>;

EvalReport ReportOf(const Floats& labels, const Floats& probabilities, const Floats& logits = {}) {
  BinaryMetrics metrics;
  metrics.Add(labels, probabilities, logits);
  return metrics.Report();
}

TEST(BinaryMetrics, RanksAcrossBatchesAndReports) {
  BinaryMetrics metrics;
  metrics.Add(Floats{1, 0}, Floats{0.6F, 0.4F}, {});
  EXPECT_EQ(metrics.Report().auc, 1);
  metrics.Add(Floats{0, 0}, Floats{0.7F, 0.8F}, {});
  const EvalReport report = metrics.Report();
  EXPECT_EQ(report.examples, 4);
  EXPECT_EQ(report.auc, 1.0 / 3);
  EXPECT_EQ(report.accuracy, 0.5);
  EXPECT_NEAR(report.logloss, -std::log(0.6 * 0.6 * 0.3 * 0.2) / 4, 1e-7);
}

TEST(BinaryMetrics, OneClassHasALogLossAndNoAuc) {
  const EvalReport report = ReportOf({0, 0}, {0.7F, 0.8F});
  EXPECT_EQ(report.auc, std::nullopt);
  EXPECT_NEAR(report.logloss, -std::log(0.3 * 0.2) / 2, 1e-7);
  EXPECT_EQ(ReportOf({}, {}).auc, std::nullopt);
}

TEST(BinaryMetrics, TellsCloseScoresApartAndTiesTheZeros) {
  EXPECT_EQ(ReportOf({0, 1}, {0.0001F, 0.0002F}).auc, 1);
  EXPECT_EQ(ReportOf({1, 0}, {0.0001F, 0.0002F}).auc, 0);
  EXPECT_EQ(ReportOf({0, 1}, {-0.0F, 0.0F}).auc, 0.5);
}

TEST(BinaryMetrics, TheLossFromLogitsDoesNotSaturate) {
  const EvalReport report = ReportOf({0, 1}, {1, 1}, {20, 30});
  EXPECT_EQ(report.auc, 0.5) << "the ranking is that of the printed predictions";
  EXPECT_NEAR(report.logloss, 10, 1e-6);
}

TEST(BinaryMetrics, ACertainMistakeCostsAFiniteLoss) {
  EXPECT_NEAR(ReportOf({0, 1}, {1, 0}).logloss, 52 * std::log(2.0), 1e-9);
}

TEST(BinaryMetrics, AucEqualsACountOfAllPairs) {
  std::mt19937 random(1);
  Floats labels(700);
  Floats scores(700);
  for (size_t i = 0; i < labels.size(); ++i) {
    labels[i] = random() % 3 == 0 ? 1 : 0;
    scores[i] = (static_cast<float>(random() % 41) + 4 * labels[i]) / 64;
  }
  double ordered = 0;
  double pairs = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    for (size_t j = 0; j < labels.size(); ++j) {
      if (labels[i] <= labels[j]) continue;
      ordered += scores[i] == scores[j] ? 0.5 : static_cast<double>(scores[i] > scores[j]);
      ++pairs;
    }
  }
  EXPECT_EQ(ReportOf(labels, scores).auc, ordered / pairs);
}

TEST(BinaryMetrics, CountsMoreThanTwoToThe32Pairs) {
  BinaryMetrics metrics;
  metrics.Add(Floats(100000, 1), Floats(100000, 0.5F), {});
  metrics.Add(Floats(50000, 0), Floats(50000, 0.5F), {});
  metrics.Add(Floats(50000, 0), Floats(50000, 0.25F), {});
  EXPECT_EQ(metrics.Report().auc, 0.75);
}

TEST(BinaryMetrics, NanIsAFailureAndNotBadInput) {
  const auto fails = ::testing::Throws<Error>(::testing::Truly(
      [](const Error& error) { return dynamic_cast<const InputError*>(&error) == nullptr; }));
  EXPECT_THAT([] { ReportOf({0}, {NAN}); }, fails);
  EXPECT_THAT([] { ReportOf({0}, {0.5F}, {NAN}); }, fails);
}

TEST(BinaryMetrics, RefusesWhatIsNotAProbabilityOrALabel) {
  EXPECT_THAT([] { ReportOf({0, 1}, {0, 1.5F}); }, Refuses("example 2", "1.5"));
  EXPECT_THAT([] { ReportOf({2}, {0.5F}); }, Refuses("label", "is 2"));
  EXPECT_THAT([] { ReportOf({0}, {0.5F, 0.5F}); }, Refuses("2 predictions for 1 labels"));
}

}  // namespace
}  // namespace hedgerow::testing
