#include "jobs/metrics/calibration_curve.h"

#include <bit>
#include <cmath>

namespace hedgerow {
namespace {

constexpr int kBinBits = 16;
constexpr double kCalibrationPoints = 20;

}  // namespace

CalibrationCurve::CalibrationCurve(Detail detail)
    : bins_(detail == Detail::kExact ? size_t{1} << kBinBits : 0) {}

void CalibrationCurve::AddToBin(float prediction, float label, float weight) {
  const auto bits = std::bit_cast<uint32_t>(prediction);
  const uint32_t ordered = std::signbit(prediction) ? ~bits : bits | uint32_t{1} << 31;
  Bin& bin = bins_[ordered >> (32 - kBinBits)];
  bin.weight += weight;
  bin.predicted += double{weight} * prediction;
  bin.observed += double{weight} * label;
  weight_ += weight;
}

std::vector<CurvePoint> CalibrationCurve::Points() const {
  std::vector<Bin> ranges;
  double passed = 0;
  double current = -1;
  for (const Bin& bin : bins_) {
    if (bin.weight == 0) continue;
    // A bin goes whole to the range that holds its middle.
    const double range = std::floor(kCalibrationPoints * (passed + bin.weight / 2) / weight_);
    if (range > current) ranges.emplace_back();
    current = range;
    passed += bin.weight;
    ranges.back().weight += bin.weight;
    ranges.back().predicted += bin.predicted;
    ranges.back().observed += bin.observed;
  }
  std::vector<CurvePoint> points;
  points.reserve(ranges.size());
  for (const Bin& range : ranges) {
    points.push_back({range.predicted / range.weight, range.observed / range.weight});
  }
  return points;
}

}  // namespace hedgerow
