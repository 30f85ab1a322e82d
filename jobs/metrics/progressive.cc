#include "jobs/metrics/progressive.h"

#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::optional<EvalReport> ReportIfAny(std::optional<TaskSet>& tasks) {
  if (!tasks) return std::nullopt;
  EvalReport report = tasks->Report();
  if (report.examples == 0) return std::nullopt;
  return report;
}

}  // namespace

ProgressiveValidation::ProgressiveValidation(const Prediction& prediction, bool keeps_recent)
    : prediction_(&prediction) {
  if (prediction.tasks.empty()) return;
  so_far_.emplace(prediction, Detail::kBounded);
  if (keeps_recent) recent_.emplace(prediction, Detail::kBounded);
}

void ProgressiveValidation::Add(const Batch& batch, std::span<const LoDTensor* const> fetched) {
  try {
    if (so_far_) so_far_->Add(batch, fetched);
    if (recent_) recent_->Add(batch, fetched);
  } catch (const Error&) {
    so_far_.reset();
    recent_.reset();
  }
}

std::optional<EvalReport> ProgressiveValidation::SoFar() { return ReportIfAny(so_far_); }

void ProgressiveValidation::Restart() {
  if (so_far_) so_far_.emplace(*prediction_, Detail::kBounded);
}

std::optional<EvalReport> ProgressiveValidation::TakeRecent() {
  std::optional<EvalReport> report = ReportIfAny(recent_);
  if (report) recent_.emplace(*prediction_, Detail::kBounded);
  return report;
}

}  // namespace hedgerow
