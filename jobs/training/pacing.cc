#include "jobs/training/pacing.h"

#include <charconv>
#include <cmath>

#include "jobs/metrics/metrics_text.h"
#include "jobs/setup/evaluation.h"

namespace hedgerow::jobs {
namespace {

std::string Duration(double seconds) {
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 60) return StrCat(whole, "s");
  if (whole < 3600) return StrCat(whole / 60, "m ", whole % 60, "s");
  return StrCat(whole / 3600, "h ", whole % 3600 / 60, "m");
}

}  // namespace

SaveInterval::SaveInterval(std::string_view text) {
  if (text.empty()) return;
  constexpr double kUnitSeconds[] = {1, 60, 3600};
  const size_t unit = std::string_view("smh").find(text.back());
  const char* end = text.data() + text.size() - (unit == std::string_view::npos ? 0 : 1);
  const char* parsed = unit == std::string_view::npos
                           ? std::from_chars(text.data(), end, steps_).ptr
                           : std::from_chars(text.data(), end, seconds_).ptr;
  Require(parsed == end && (steps_ > 0 || (seconds_ > 0 && std::isfinite(seconds_))),
          "--save_every is ", Quoted{text},
          ", but must be a number of steps, or a time such as 30s, 10m or 2h");
  if (unit != std::string_view::npos) seconds_ *= kUnitSeconds[unit];
}

bool SaveInterval::IsDue(uint64_t step, Cluster& ranks) const {
  if (steps_ > 0) return step % steps_ == 0;
  // Each rank has a clock of its own.
  return seconds_ > 0 &&
         ranks.Any(std::chrono::duration<double>(Clock::now() - last_).count() >= seconds_);
}

ProgressMeter::ProgressMeter(const RunOptions& run, int64_t epochs, bool resumed,
                             ProgressiveValidation& validation)
    : run_(&run), validation_(&validation), epochs_(epochs), resumed_(resumed) {}

void ProgressMeter::AfterStep(const TrainProgress& progress, uint64_t step) {
  if (!run_->on_progress) return;
  if (!first_fraction_) first_fraction_ = resumed_ ? progress.fraction : 0;
  if (Seconds() < next_update_) return;
  run_->on_progress(Describe(progress, progress.epoch + 1, step));
  next_update_ = Seconds() + run_->progress_seconds;
}

void ProgressMeter::AfterEpoch(const TrainProgress& progress, uint64_t step,
                               const std::optional<EvalReport>& evaluation) {
  if (!run_->on_progress || progress.examples == 0) return;
  Progress now = Describe(progress, progress.epoch, step);
  now.ends_epoch = true;
  now.evaluation = EvaluationOf(evaluation);
  Aside([&] { run_->on_progress(now); });
}

void ProgressMeter::Aside(FunctionRef<void()> work) {
  const Clock::time_point begun = Clock::now();
  work();
  start_ += Clock::now() - begun;
}

double ProgressMeter::Seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

Progress ProgressMeter::Describe(const TrainProgress& progress, int64_t epoch,
                                 uint64_t step) const {
  const double seconds = Seconds();
  const double fraction = progress.fraction.value_or(0);
  const std::optional<EvalReport> so_far = validation_->SoFar();
  std::vector<std::string> parts;
  if (progress.fraction) parts.push_back(Fixed(std::floor(100 * fraction), 0) + "%");
  if (epochs_ > 1) parts.push_back(StrCat("epoch ", epoch, "/", epochs_));
  parts.push_back(Grouped(progress.examples) + " examples");
  parts.push_back(Grouped(std::llround(static_cast<double>(progress.examples) / seconds)) + "/s");
  if (progress.loss) parts.push_back("loss " + Fixed(*progress.loss, 4));
  if (const MetricField* field = so_far ? HeadlineOf(*so_far) : nullptr) {
    parts.push_back(StrCat(field->title, " ", Fixed(*(*so_far.*field->value), 4)));
  }
  if (const double done = fraction - first_fraction_.value_or(0); done > 0) {
    parts.push_back(Duration(seconds * std::max(1 - fraction, 0.0) / done) + " left");
  }
  return {.epoch = epoch,
          .epochs = epochs_,
          .step = step,
          .examples = progress.examples,
          .seconds = seconds,
          .fraction = progress.fraction,
          .loss = progress.loss,
          .progressive = EvaluationOf(so_far),
          .text = Join(parts, "  ")};
}

}  // namespace hedgerow::jobs
