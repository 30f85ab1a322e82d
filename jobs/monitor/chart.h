#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/metrics/eval_report.h"

namespace hedgerow::jobs {

// One figure over the examples trained on, in bounded memory.
class Trace {
 public:
  // Points come by rising x. `examples` is how many `y` is the mean of, or 0 if it is a reading at
  // that moment.
  void Add(double x, double y, double examples);
  // At most that many, with means merged and readings dropped where they lie close.
  std::vector<CurvePoint> Points(size_t most) const;

 private:
  struct Sample {
    CurvePoint point;
    double examples;

    void Absorb(const Sample& later);
  };

  std::vector<Sample> Thinned(size_t most) const;

  std::vector<Sample> samples_;
};

// By the tag of each Scalar.
using History = std::map<std::string, Trace>;

// Any bytes, as the text of an element or of an attribute.
std::string EscapeHtml(std::string_view text);

// A line chart. Its texts are plain, and its look is in the classes of the page's style.
struct Chart {
  struct Series {
    std::string name;
    std::vector<CurvePoint> points;
    // Each point gets a dot, which shows its values.
    bool dotted = false;
  };

  std::string title;
  std::string caption;
  std::string x_title;
  std::string y_title;
  std::vector<Series> series = {};
  // Both axes have one range, and the line y = x is drawn.
  bool diagonal = false;
  bool y_from_zero = false;
  // The x of the best epoch.
  std::optional<double> best_at = std::nullopt;

  // A `figure` with an SVG image, or "" if there is no point.
  std::string Html() const;
};

}  // namespace hedgerow::jobs
