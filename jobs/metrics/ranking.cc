#include "jobs/metrics/ranking.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <tuple>

#include "jobs/metrics/curve_areas.h"

namespace hedgerow {
namespace {

// 128 bins for each of 24 halvings of the distance from 0, and as many of that from 1.
constexpr int kBinShift = 16;
constexpr int32_t kMiddleBin = 24 * 128;
constexpr double kRocPoints = 200;

// How many bins lie between a number from 0 to 1 and one half, or 0 if it is larger.
int32_t BinsBelowHalf(float number) {
  const int32_t bins = (std::bit_cast<int32_t>(0.5F) >> kBinShift) -
                       (std::bit_cast<int32_t>(std::abs(number)) >> kBinShift);
  return std::min(std::max(bins, 0), kMiddleBin);
}

}  // namespace

// Goes through one side from its highest probability.
class Ranking::Descent {
 public:
  static constexpr int64_t kEnd = -1;

  explicit Descent(Side& side) : ones_(side.of_weight_one), weighted_(side.weighted) {
    const hwy::Sorter sort;
    sort(side.of_weight_one.data(), side.of_weight_one.size(), hwy::SortDescending());
    sort(side.weighted.data(), side.weighted.size(), hwy::SortDescending());
  }

  int64_t Next() const { return std::max(NextOfWeightOne(), NextWeighted()); }

  // Passes the examples whose probability has those bits, and returns their weight.
  double Take(int64_t bits) {
    double weight = 0;
    for (; NextOfWeightOne() == bits; ones_ = ones_.subspan(1)) ++weight;
    for (; NextWeighted() == bits; weighted_ = weighted_.subspan(1)) {
      weight += std::bit_cast<float>(static_cast<uint32_t>(weighted_.front()));
    }
    return weight;
  }

 private:
  int64_t NextOfWeightOne() const { return ones_.empty() ? kEnd : ones_.front(); }
  int64_t NextWeighted() const {
    return weighted_.empty() ? kEnd : static_cast<int64_t>(weighted_.front() >> 32);
  }

  std::span<const uint32_t> ones_;
  std::span<const uint64_t> weighted_;
};

Ranking::Ranking(Detail detail) : bins_(detail == Detail::kBounded ? 2 * kMiddleBin + 1 : 0) {}

void Ranking::Add(const Scored& batch) {
  if (batch.labels.empty()) return;
  const size_t width = batch.predictions.size() / batch.labels.size();
  const auto probability_of = [&](size_t i) { return batch.predictions[(i + 1) * width - 1]; };
  if (!bins_.empty()) {
    for (size_t i = 0; i < batch.labels.size(); ++i) {
      const float probability = probability_of(i);
      const int32_t bin = kMiddleBin - BinsBelowHalf(probability) + BinsBelowHalf(1 - probability);
      bins_[bin][static_cast<size_t>(batch.labels[i] > 0)] += batch.weight(i);
    }
    return;
  }
  for (size_t i = 0; i < batch.labels.size(); ++i) {
    const float weight = batch.weight(i);
    if (weight == 0) continue;
    const bool positive = batch.labels[i] == 1;
    // So that -0 ties with 0.
    const float probability = std::abs(probability_of(i));
    Keep(positive, probability, weight);
    if (!batch.groups.empty() && batch.groups[i] != 0) {
      members_.push_back({batch.groups[i], probability, positive ? weight : -weight});
    }
  }
}

void Ranking::Keep(bool positive, float probability, float weight) {
  Side& side = sides_[positive ? 1 : 0];
  const auto bits = std::bit_cast<uint32_t>(probability);
  side.weight += weight;
  if (weight == 1) {
    side.of_weight_one.push_back(bits);
  } else {
    side.weighted.push_back(uint64_t{bits} << 32 | std::bit_cast<uint32_t>(weight));
  }
}

void Ranking::Walk(FunctionRef<void(double, double)> visit) {
  if (!bins_.empty()) {
    for (const auto& [negative, positive] : bins_ | std::views::reverse) {
      if (negative + positive > 0) visit(positive, negative);
    }
    return;
  }
  Descent negatives(sides_[0]);
  Descent positives(sides_[1]);
  const auto next = [&] { return std::max(negatives.Next(), positives.Next()); };
  for (int64_t bits = next(); bits != Descent::kEnd; bits = next()) {
    visit(positives.Take(bits), negatives.Take(bits));
  }
}

void Ranking::Report(TaskReport& report) {
  std::vector<CurvePoint>& curve = report.roc_curve;
  if (sides_[0].weight > 0 && sides_[1].weight > 0) curve = {{0, 0}};
  CurveAreas areas;
  Walk([&](double positive, double negative) {
    areas.Add(positive, negative);
    if (curve.empty()) return;
    const CurvePoint at{areas.negatives() / sides_[0].weight, areas.positives() / sides_[1].weight};
    if (at.x + at.y >= curve.back().x + curve.back().y + 2 / kRocPoints) curve.push_back(at);
  });
  if (!curve.empty()) curve.push_back({1, 1});
  report.auc = areas.Auc();
  report.pr_auc = areas.AveragePrecision();
  ReportGroups(report);
}

void Ranking::ReportGroups(TaskReport& report) {
  std::ranges::sort(members_, std::greater(), [](const Member& member) {
    return std::tuple(member.group, member.probability, member.signed_weight);
  });
  double sum = 0;
  double weight = 0;
  CurveAreas areas;
  std::array<double, 2> tied{};
  for (size_t i = 0; i < members_.size(); ++i) {
    const Member& member = members_[i];
    tied[member.signed_weight > 0 ? 1 : 0] += std::abs(member.signed_weight);
    const bool ends_group = i + 1 == members_.size() || members_[i + 1].group != member.group;
    if (!ends_group && members_[i + 1].probability == member.probability) continue;
    areas.Add(tied[1], tied[0]);
    tied = {};
    if (!ends_group) continue;
    if (const std::optional<double> auc = areas.Auc()) {
      sum += *auc * (areas.positives() + areas.negatives());
      weight += areas.positives() + areas.negatives();
      ++report.groups;
    }
    areas = {};
  }
  if (report.groups > 0) report.grouped_auc = sum / weight;
}

}  // namespace hedgerow
