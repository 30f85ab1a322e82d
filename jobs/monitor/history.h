#pragma once

#include <map>
#include <string>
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

}  // namespace hedgerow::jobs
