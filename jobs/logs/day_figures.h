#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "jobs/metrics/eval_report.h"
#include "proto/manifest.pb.h"

// Telling a day whose data is broken from one that has only drifted.
namespace hedgerow {

// The figures of `before`, with those of more examples. `loss` is the training loss, which stands
// in where there is no progressive validation.
proto::DayFigures AddToFigures(const proto::DayFigures& before, int64_t examples,
                               const std::optional<EvalReport>& progressive,
                               std::optional<double> loss);

// Says how a day is far outside the model's recent ones, if it is.
std::optional<std::string> FindAnomaly(const proto::DayFigures& day, const proto::Manifest& model);

// Makes the day one of the model's recent ones. Late rows join the last of them.
void RememberFigures(const proto::DayFigures& day, bool late, proto::Manifest& model);

}  // namespace hedgerow
