#include "jobs/metrics/binary_metrics.h"

#include <cmath>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using Floats = std::vector<float>;

TaskReport ReportOf(const Floats& labels, const Floats& probabilities, const Floats& logits = {}) {
  BinaryMetrics metrics;
  metrics.Add({labels, probabilities, logits});
  return metrics.Report();
}

TEST(BinaryMetrics, RanksAcrossBatchesAndReports) {
  BinaryMetrics metrics;
  metrics.Add({Floats{1, 0}, Floats{0.6F, 0.4F}});
  EXPECT_EQ(metrics.Report().auc, 1);
  metrics.Add({Floats{0, 0}, Floats{0.7F, 0.8F}});
  const TaskReport report = metrics.Report();
  EXPECT_EQ(report.examples, 4);
  EXPECT_EQ(report.auc, 1.0 / 3);
  EXPECT_EQ(report.accuracy, 0.5);
  EXPECT_NEAR(*report.logloss, -std::log(0.6 * 0.6 * 0.3 * 0.2) / 4, 1e-7);
}

TEST(BinaryMetrics, OneClassHasALogLossAndNoAuc) {
  const TaskReport report = ReportOf({0, 0}, {0.7F, 0.8F});
  EXPECT_EQ(report.auc, std::nullopt);
  EXPECT_NEAR(*report.logloss, -std::log(0.3 * 0.2) / 2, 1e-7);
  EXPECT_EQ(report.pr_auc, std::nullopt);
  EXPECT_EQ(report.normalised_entropy, std::nullopt);
  EXPECT_EQ(report.calibration, std::nullopt);
  EXPECT_EQ(ReportOf({}, {}).auc, std::nullopt);
}

TEST(BinaryMetrics, TellsCloseScoresApartAndTiesTheZeros) {
  EXPECT_EQ(ReportOf({0, 1}, {0.0001F, 0.0002F}).auc, 1);
  EXPECT_EQ(ReportOf({1, 0}, {0.0001F, 0.0002F}).auc, 0);
  EXPECT_EQ(ReportOf({0, 1}, {-0.0F, 0.0F}).auc, 0.5);
}

TEST(BinaryMetrics, TheLossFromLogitsDoesNotSaturate) {
  const TaskReport report = ReportOf({0, 1}, {1, 1}, {20, 30});
  EXPECT_EQ(report.auc, 0.5) << "the ranking is that of the printed predictions";
  EXPECT_NEAR(*report.logloss, 10, 1e-6);
}

TEST(BinaryMetrics, ACertainMistakeCostsAFiniteLoss) {
  EXPECT_NEAR(*ReportOf({0, 1}, {1, 0}).logloss, 52 * std::log(2.0), 1e-9);
}

TEST(BinaryMetrics, WeighsEveryMetricAndIgnoresWeightZero) {
  BinaryMetrics metrics;
  metrics.Add({.labels = Floats{1, 0, 7},
               .predictions = Floats{0.8F, 0.4F, NAN},
               .weights = Floats{3, 1, 0}});
  const TaskReport report = metrics.Report();
  EXPECT_EQ(report.examples, 2);
  EXPECT_NEAR(*report.logloss, 0.295064, 1e-6);
  EXPECT_NEAR(*report.normalised_entropy,
              0.295064 / -(0.75 * std::log(0.75) + 0.25 * std::log(0.25)), 1e-6);
  EXPECT_NEAR(*report.calibration, (3 * 0.8 + 0.4) / 3, 1e-7);
  EXPECT_NEAR(*report.rmse, std::sqrt((3 * 0.04 + 0.16) / 4), 1e-7);
}

TEST(BinaryMetrics, AProbabilityAsTheLabelHasALossAndNoRanking) {
  const Floats logit = {std::log(0.25F)};
  for (const Floats& logits : {Floats(), logit}) {
    BinaryMetrics metrics(TaskKind::kProbability);
    metrics.Add({Floats{0.25}, Floats{0.2F}, logits});
    const TaskReport report = metrics.Report();
    EXPECT_NEAR(*report.logloss, -0.25 * std::log(0.2) - 0.75 * std::log(0.8), 1e-6);
    EXPECT_EQ(report.auc, std::nullopt);
    EXPECT_EQ(report.accuracy, std::nullopt);
  }
}

TEST(BinaryMetrics, TheCalibrationCurveHasEquallyHeavyRanges) {
  Floats labels;
  Floats predictions;
  for (int i = 0; i < 2000; ++i) {
    labels.push_back(i < 1000 ? 0 : 1);
    predictions.push_back(static_cast<float>(i) / 2000);
  }
  const std::vector<CurvePoint> curve = ReportOf(labels, predictions).calibration_curve;
  ASSERT_EQ(curve.size(), 20);
  for (int i = 0; i < 20; ++i) {
    EXPECT_NEAR(curve[i].x, (i + 0.5) / 20, 0.004);
    EXPECT_NEAR(curve[i].y, i < 10 ? 0 : 1, 0.05);
  }
}

TEST(BinaryMetrics, CountsMoreThanTwoToThe32Pairs) {
  BinaryMetrics metrics;
  metrics.Add({Floats(100000, 1), Floats(100000, 0.5F)});
  metrics.Add({Floats(50000, 0), Floats(50000, 0.5F)});
  metrics.Add({Floats(50000, 0), Floats(50000, 0.25F)});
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
  EXPECT_THAT([] { ReportOf({0.5}, {0.5F}, {0}); }, Refuses("label", "is 0.5"));
  EXPECT_THAT([] { ReportOf({2}, {0.5F}, {0}); }, Refuses("label", "is 2"));
  EXPECT_THAT([] { ReportOf({2}, {0.5F}); }, Refuses("label", "is 2"));
  EXPECT_THAT([] { ReportOf({0}, {0.5F, 0.5F}); }, Refuses("2 predictions for 1 labels"));
}

}  // namespace
}  // namespace hedgerow::testing
