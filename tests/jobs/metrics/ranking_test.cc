#include "jobs/metrics/ranking.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace hedgerow::testing {
namespace {

// Random examples, and their metrics straight from the definitions.
class RankedExamples {
 public:
  RankedExamples(unsigned seed, unsigned distinct_scores) {
    std::mt19937 random(seed);
    for (int i = 0; i < 300; ++i) {
      labels_.push_back(random() % 3 == 0 ? 1 : 0);
      const double share = static_cast<double>(random() % distinct_scores) / distinct_scores;
      scores_.push_back(static_cast<float>(1 / (1 + std::exp(6 - 10 * share - labels_.back()))));
      weights_.push_back(random() % 2 == 0 ? 1 : static_cast<float>(random() % 7) / 2);
      groups_.push_back(random() % 60);
    }
  }

  TaskReport Rank(Detail detail) const {
    Ranking ranking(detail);
    ranking.Add({labels_, scores_, {}, weights_, groups_});
    TaskReport report;
    ranking.Report(report);
    return report;
  }

  // Of one group, or of all. NaN if there is no pair.
  double Auc(std::optional<uint64_t> group = std::nullopt) const {
    double ordered = 0;
    double pairs = 0;
    for (size_t i = 0; i < labels_.size(); ++i) {
      if (labels_[i] == 0 || group.value_or(groups_[i]) != groups_[i]) continue;
      const auto negative = [&](size_t j) {
        return labels_[j] == 0 && group.value_or(groups_[j]) == groups_[j];
      };
      pairs += weights_[i] * Weight(negative);
      ordered += weights_[i] / 2 *
                 (Weight([&](size_t j) { return negative(j) && scores_[j] < scores_[i]; }) +
                  Weight([&](size_t j) { return negative(j) && scores_[j] <= scores_[i]; }));
    }
    return ordered / pairs;
  }

  double GroupedAuc() const {
    double sum = 0;
    double total = 0;
    for (uint64_t group = 1; group < 60; ++group) {
      const double auc = Auc(group);
      if (std::isnan(auc)) continue;
      const double weight = Weight([&](size_t j) { return groups_[j] == group; });
      sum += weight * auc;
      total += weight;
    }
    return sum / total;
  }

  double AveragePrecision() const {
    double sum = 0;
    for (size_t i = 0; i < labels_.size(); ++i) {
      if (labels_[i] * weights_[i] == 0) continue;
      const auto chosen = [&](size_t j) { return scores_[j] >= scores_[i]; };
      sum += weights_[i] * Weight([&](size_t j) { return chosen(j) && labels_[j] == 1; }) /
             Weight(chosen);
    }
    return sum / Weight([&](size_t j) { return labels_[j] == 1; });
  }

 private:
  double Weight(FunctionRef<bool(size_t)> counts) const {
    double sum = 0;
    for (size_t i = 0; i < weights_.size(); ++i) sum += counts(i) ? weights_[i] : 0;
    return sum;
  }

  std::vector<float> labels_;
  std::vector<float> scores_;
  std::vector<float> weights_;
  std::vector<uint64_t> groups_;
};

TEST(Ranking, EqualsTheDefinitionsWithWeightsAndTies) {
  for (const unsigned distinct_scores : {1, 12, 100000}) {
    const RankedExamples examples(distinct_scores, distinct_scores);
    const TaskReport report = examples.Rank(Detail::kExact);
    EXPECT_NEAR(*report.auc, examples.Auc(), 1e-12);
    EXPECT_NEAR(*report.grouped_auc, examples.GroupedAuc(), 1e-12);
    EXPECT_NEAR(*report.pr_auc, examples.AveragePrecision(), 1e-12);
  }
}

TEST(Ranking, BinsComeCloseAtBothEnds) {
  const RankedExamples examples(1, 100000);
  const TaskReport report = examples.Rank(Detail::kBounded);
  EXPECT_NEAR(*report.auc, examples.Auc(), 2e-4);
  EXPECT_TRUE(report.roc_curve.empty());

  Ranking ends(Detail::kBounded);
  ends.Add({std::vector<float>{0, 0, 1, 0, 1, 1},
            std::vector<float>{0, 0.0001F, 0.0002F, 0.9998F, 0.9999F, 1}});
  TaskReport of_ends;
  ends.Report(of_ends);
  EXPECT_EQ(of_ends.auc, 8.0 / 9);
}

TEST(Ranking, TheRocCurveHasTheAucBelowIt) {
  const TaskReport report = RankedExamples(2, 100000).Rank(Detail::kExact);
  const std::vector<CurvePoint>& curve = report.roc_curve;
  EXPECT_LE(curve.size(), 202);
  double area = 0;
  for (size_t i = 1; i < curve.size(); ++i) {
    area += (curve[i].x - curve[i - 1].x) * (curve[i].y + curve[i - 1].y) / 2;
  }
  EXPECT_NEAR(area, *report.auc, 1e-3);
}

}  // namespace
}  // namespace hedgerow::testing
