#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/metrics/eval_report.h"

namespace hedgerow::jobs {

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
