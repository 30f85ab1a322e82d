#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

namespace hedgerow {

// Clipped as scikit-learn does, so that one certain mistake does not make the mean infinite.
inline double LossOfProbability(double of_label) {
  return -std::log(std::max(of_label, std::numeric_limits<double>::epsilon()));
}

// A log loss over that of always predicting the labels' shares, if more than one label occurs.
inline std::optional<double> NormalisedEntropy(double logloss, std::span<const double> shares) {
  if (std::ranges::count_if(shares, [](double share) { return share > 0; }) < 2)
    return std::nullopt;
  double entropy = 0;
  for (const double share : shares) entropy -= share > 0 ? share * std::log(share) : 0;
  return logloss / entropy;
}

}  // namespace hedgerow
