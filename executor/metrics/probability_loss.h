#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace hedgerow {

// Clipped as scikit-learn does, so that one certain mistake does not make the mean infinite.
inline double LossOfProbability(double of_label) {
  return -std::log(std::max(of_label, std::numeric_limits<double>::epsilon()));
}

}  // namespace hedgerow
