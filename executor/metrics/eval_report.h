#pragma once

#include <cstdint>
#include <optional>

namespace hedgerow {

// With no examples, the log loss and the accuracy are 0.
struct EvalReport {
  int64_t examples = 0;
  // Only for one probability an example, and only if both labels occur.
  std::optional<double> auc;
  double logloss = 0;
  double accuracy = 0;
  // 0 for one probability an example.
  int64_t classes = 0;
};

}  // namespace hedgerow
