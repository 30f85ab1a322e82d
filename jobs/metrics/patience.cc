#include "jobs/metrics/patience.h"

#include <algorithm>

namespace hedgerow {

bool IsJudgedByAuc(const EvalReport& report) {
  return report.auc &&
         std::ranges::all_of(report.tasks, [](const TaskReport& one) { return one.task.ranks(); });
}

bool Patience::Judge(int64_t epoch, const EvalReport& report) {
  const double merit = IsJudgedByAuc(report) ? *report.auc : -report.loss.value_or(0);
  if (best_epoch_ && merit <= best_merit_) return false;
  best_epoch_ = epoch;
  best_merit_ = merit;
  return true;
}

}  // namespace hedgerow
