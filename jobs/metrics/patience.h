#pragma once

#include <cstdint>
#include <optional>

#include "jobs/metrics/eval_report.h"

namespace hedgerow {

// Whether results like this one are compared by their AUC: it has one, and all its tasks are
// ranked. If not, the loss decides.
bool IsJudgedByAuc(const EvalReport& report);

// Decides which epoch is the best, and when to stop waiting for a better one.
class Patience {
 public:
  explicit Patience(int64_t epochs) : epochs_(epochs) {}

  // Epochs come in order, and a resumed model is number 0. Returns whether this is the best so far;
  // a tie is not.
  bool Judge(int64_t epoch, const EvalReport& report);
  bool HasRunOut(int64_t epoch) const { return best_epoch_ && epoch - *best_epoch_ >= epochs_; }

  std::optional<int64_t> best_epoch() const { return best_epoch_; }

 private:
  int64_t epochs_;
  std::optional<int64_t> best_epoch_;
  double best_merit_ = 0;
};

}  // namespace hedgerow
