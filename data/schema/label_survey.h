#pragma once

#include <cstdint>
#include <vector>

#include "data/schema/request.h"

namespace hedgerow {

// What the labels and weights at the start of the data are like.
struct LabelSurvey {
  // Weighted sums over the examples that have the label.
  struct Sums {
    double weights = 0;
    double labels = 0;
    double squares = 0;
    // Only of a class.
    std::vector<double> by_class = {};
  };

  int64_t examples = 0;
  double weights = 0;
  std::vector<Sums> labels = {};
  // Neighbours have nearly the same first label, so one pass in order would learn only the last.
  bool sorted = false;
};

enum class SurveyExtent : uint8_t {
  // A short first batch, or else as for kEnough. The result then seldom depends on how the data is
  // cut into files or runs.
  kFirstBatch,
  // From kFirstExamples to the whole sample, until the first label has varied enough to tell its
  // mean. If the start looks sorted, to the end.
  kEnough,
  kAll,
};

LabelSurvey SurveyLabels(const SchemaRequest& request, const proto::DataSchema& schema,
                         SurveyExtent extent);

// Records what the program asks for: the labels' means, and the mean weight. What a warm start or
// the user has given stays.
void RecordLabels(const SchemaRequest& request, proto::DataSchema& schema);

}  // namespace hedgerow
