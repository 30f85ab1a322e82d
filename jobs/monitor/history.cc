#include "jobs/monitor/history.h"

#include <cmath>

namespace hedgerow::jobs {

void Trace::Sample::Absorb(const Sample& later) {
  const double share = later.examples == 0 ? 1 : later.examples / (examples + later.examples);
  point = {later.point.x, point.y + share * (later.point.y - point.y)};
  examples += later.examples;
}

void Trace::Add(double x, double y, double examples) {
  constexpr size_t kMostSamples = 2048;
  const Sample sample{{x, y}, examples};
  // The few examples that end an epoch would be a spike of noise.
  if (!samples_.empty() && examples < samples_.back().examples / 2) {
    samples_.back().Absorb(sample);
  } else {
    samples_.push_back(sample);
  }
  if (samples_.size() > kMostSamples) samples_ = Thinned(kMostSamples / 4);
}

std::vector<Trace::Sample> Trace::Thinned(size_t most) const {
  if (samples_.size() <= most) return samples_;
  const auto range_of = [&](const Sample& sample) {
    return std::ceil(sample.point.x / samples_.back().point.x * static_cast<double>(most - 1));
  };
  std::vector<Sample> thinned;
  for (const Sample& sample : samples_) {
    if (!thinned.empty() && range_of(sample) == range_of(thinned.back())) {
      thinned.back().Absorb(sample);
    } else {
      thinned.push_back(sample);
    }
  }
  return thinned;
}

std::vector<CurvePoint> Trace::Points(size_t most) const {
  std::vector<CurvePoint> points;
  for (const Sample& sample : Thinned(most)) points.push_back(sample.point);
  return points;
}

}  // namespace hedgerow::jobs
