#include "jobs/monitor/chart.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "framework/base/text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

// The image, and the plot within it.
constexpr int kWidth = 480;
constexpr int kHeight = 310;
constexpr double kLeft = 64;
constexpr double kRight = kWidth - 18;
constexpr double kTop = 16;
constexpr double kBottom = kHeight - 46;
// As many as the page's style has colours.
constexpr size_t kMostSeries = 8;

struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void Cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

// Covers an extent with a few round numbers, between two pixels.
class Axis {
 public:
  Axis(Extent extent, double from, double to) : from_(from), to_(to) {
    const double size = std::max(std::abs(extent.low), std::abs(extent.high));
    if (extent.high - extent.low <= size * 1e-6) {
      extent = size == 0 ? Extent{0, 1} : Extent{extent.low - size / 50, extent.high + size / 50};
    }
    const double least_step = (extent.high - extent.low) / 6;
    const double power = std::pow(10, std::floor(std::log10(least_step)));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * power >= least_step) step_ = factor * power;
    }
    first_ = std::llround(std::floor(extent.low / step_ + 1e-9));
    last_ = std::llround(std::ceil(extent.high / step_ - 1e-9));
  }

  std::vector<double> Ticks() const {
    std::vector<double> ticks;
    for (int64_t i = first_; i <= last_; ++i) ticks.push_back(static_cast<double>(i) * step_);
    return ticks;
  }

  double Pixel(double value) const {
    const double steps = value / step_ - static_cast<double>(first_);
    return from_ + (to_ - from_) * steps / static_cast<double>(last_ - first_);
  }

  std::string Label(double tick) const {
    if (step_ >= 1e12 || step_ < 1e-7) return StrCat(static_cast<float>(tick));
    for (const auto& [unit, letter] : {std::pair(1e9, "B"), {1e6, "M"}, {1e3, "k"}}) {
      if (tick == 0 || step_ < unit / 2) continue;
      return Fixed(tick / unit, step_ < unit ? 1 : 0) + letter;
    }
    return Fixed(tick, std::max(0, static_cast<int>(std::ceil(-std::log10(step_) - 1e-9))));
  }

 private:
  double from_;
  double to_;
  double step_ = 1;
  int64_t first_ = 0;
  int64_t last_ = 0;
};

std::string SvgLine(const char* kind, CurvePoint from, CurvePoint to) {
  return StrCat("<path class='", kind, "' d='M", Fixed(from.x, 1), " ", Fixed(from.y, 1), "L",
                Fixed(to.x, 1), " ", Fixed(to.y, 1), "'/>");
}

std::string SvgText(const char* kind, CurvePoint at, const std::string& text) {
  return StrCat("<text class='", kind, "' x='", Fixed(at.x, 1), "' y='", Fixed(at.y, 1), "'>",
                EscapeHtml(text), "</text>");
}

std::string SvgFrame(const Chart& chart, const Axis& x, const Axis& y) {
  std::string svg;
  for (const double tick : x.Ticks()) {
    svg += SvgLine("grid", {x.Pixel(tick), kTop}, {x.Pixel(tick), kBottom});
    svg += SvgText("middle", {x.Pixel(tick), kBottom + 17}, x.Label(tick));
  }
  for (const double tick : y.Ticks()) {
    svg += SvgLine("grid", {kLeft, y.Pixel(tick)}, {kRight, y.Pixel(tick)});
    svg += SvgText("end", {kLeft - 7, y.Pixel(tick) + 4}, y.Label(tick));
  }
  svg += SvgText("middle", {(kLeft + kRight) / 2, kHeight - 6}, chart.x_title);
  svg += SvgText("middle upright", {-(kTop + kBottom) / 2, 12}, chart.y_title);
  if (chart.diagonal) svg += SvgLine("guide", {kLeft, kBottom}, {kRight, kTop});
  if (chart.best_at) {
    const double at = x.Pixel(*chart.best_at);
    svg += SvgLine("guide", {at, kTop}, {at, kBottom}) + SvgText("middle", {at, kTop - 5}, "best");
  }
  return svg + "\n";
}

std::string Reading(double value) {
  if (std::abs(value) < 1000 || std::abs(value) > 1e15) return StrCat(static_cast<float>(value));
  return (value < 0 ? "-" : "") + Grouped(std::llround(std::abs(value)));
}

std::string SvgSeries(const Chart& chart, size_t number, const Axis& x, const Axis& y) {
  const Chart::Series& series = chart.series[number];
  std::string line;
  std::string dots;
  for (const CurvePoint& point : series.points) {
    const std::string across = Fixed(x.Pixel(point.x), 1);
    const std::string down = Fixed(y.Pixel(point.y), 1);
    line += StrCat(across, ",", down, " ");
    if (!series.dotted && series.points.size() > 1) continue;
    dots += StrCat("<circle r='3' cx='", across, "' cy='", down, "'><title>",
                   EscapeHtml(StrCat(chart.y_title, " ", Reading(point.y), "; ", chart.x_title, " ",
                                     Reading(point.x))),
                   "</title></circle>");
  }
  return StrCat("<g class='s", number, "'><polyline points='", line, "'/>", dots, "</g>\n");
}

}  // namespace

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

std::string EscapeHtml(std::string_view text) {
  std::string html;
  for (const char c : Printable(text)) {
    if (!std::string_view("&<>\"'").contains(c)) {
      html += c;
    } else {
      html += StrCat("&#", int{c}, ";");
    }
  }
  return html;
}

std::string Chart::Html() const {
  const size_t shown = std::min(series.size(), kMostSeries);
  Extent across;
  Extent up;
  for (size_t i = 0; i < shown; ++i) {
    for (const CurvePoint& point : series[i].points) {
      across.Cover(point.x);
      (diagonal ? across : up).Cover(point.y);
    }
  }
  if (across.low > across.high) return "";
  if (!diagonal) across.Cover(0);
  if (y_from_zero) up.Cover(0);
  const Axis x(across, kLeft, kRight);
  const Axis y(diagonal ? across : up, kBottom, kTop);
  std::string svg = SvgFrame(*this, x, y);
  std::string legend;
  for (size_t i = 0; i < shown; ++i) {
    if (series[i].points.empty()) continue;
    svg += SvgSeries(*this, i, x, y);
    legend += StrCat("<li class='s", i, "'><span>", EscapeHtml(series[i].name), "</span></li>");
  }
  if (series.size() > shown) legend += StrCat("<li>and ", series.size() - shown, " not shown</li>");
  return StrCat("<figure><h3>", EscapeHtml(title), "</h3><ul>", legend,
                "</ul>\n<svg role='img' aria-label='", EscapeHtml(title), "' viewBox='0 0 ", kWidth,
                " ", kHeight, "'>", svg, "</svg><figcaption>", EscapeHtml(caption),
                "</figcaption></figure>\n");
}

}  // namespace hedgerow::jobs
