#pragma once

#include <string>
#include <vector>

namespace hedgerow::cli {

// Evaluates a model on --data with each of the parameters pruned alone to each ratio, and then with
// all of them under one threshold, and prints the results. No names stand for all weights.
void PrintSensitivity(const std::string& model_path, const std::vector<std::string>& names,
                      const std::vector<double>& ratios);

}  // namespace hedgerow::cli
