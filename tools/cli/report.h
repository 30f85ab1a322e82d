#pragma once

#include <string>

#include "executor/metrics/binary_metrics.h"

namespace hedgerow::cli {

std::string EvalJson(const BinaryReport& report);
// One line, for people.
std::string EvalText(const BinaryReport& report);

}  // namespace hedgerow::cli
