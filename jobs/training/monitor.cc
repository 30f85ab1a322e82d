#include "jobs/training/monitor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "jobs/metrics/metrics_text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

// A file of data may well start with the member "event" too.
bool BeginsLog(std::string_view start) {
  return std::ranges::any_of(std::array{"train", "eval", "end"}, [&](const char* event) {
    return start.starts_with(StrCat(R"({"event": ")", event, R"(", "epoch": )"));
  });
}

void AddScalars(const std::string& prefix, const Metrics& metrics, std::vector<Scalar>& scalars) {
  for (const MetricField& field : kMetricFields) {
    if (!IsShown(field, metrics)) continue;
    scalars.push_back({StrCat(prefix, "/", field.key), *(metrics.*field.value)});
  }
}

std::vector<Scalar> ScalarsOf(const char* prefix, const EvalReport& report) {
  std::vector<Scalar> scalars;
  AddScalars(prefix, report, scalars);
  if (report.tasks.size() == 1) return scalars;
  for (const TaskReport& one : report.tasks) {
    AddScalars(StrCat(prefix, ".", Printable(one.task.label)), one, scalars);
  }
  return scalars;
}

}  // namespace

bool Monitor::IsWanted(const TrainOptions& options) {
  return !options.log.empty() || !options.tensorboard.empty() || !options.report.empty();
}

Monitor::Monitor(Job& job, const TrainOptions& options, bool goes_on, OutputPaths paths,
                 ReportPage page)
    : report_(options.report), page_(std::move(page)) {
  if (!job.ranks().leads()) return;
  // First, as the two files may lie in it.
  if (!options.tensorboard.empty()) {
    paths.ClaimFolder("--tensorboard", options.tensorboard);
    events_.emplace(job, "--tensorboard", JoinPath(options.tensorboard, NewEventFileName()), false);
  }
  if (!options.log.empty()) {
    const bool is_log = paths.ClaimFile({"--log", "a training log", BeginsLog}, options.log);
    log_.emplace(job, "--log", options.log, is_log && goes_on);
  }
  if (!options.report.empty()) paths.ClaimFile(kReportOutput, options.report);
}

bool Monitor::CountStep() {
  constexpr uint64_t kPointsInDoubling = 32;
  constexpr uint64_t kLongestGap = 1024;
  ++steps_;
  return steps_ %
             std::clamp<uint64_t>(std::bit_floor(steps_ / kPointsInDoubling), 1, kLongestGap) ==
         0;
}

JsonObject Monitor::Event(const char* name) const {
  return JsonObject()
      .Add("event", name)
      .Add("epoch", now_.epoch)
      .Add("step", now_.step)
      .Add("examples", now_.examples)
      .Add("seconds", std::round(now_.seconds * 1000) / 1000);
}

void Monitor::NoteTraining(const Model& model, bool is_settled, int64_t epoch,
                           const TrainProgress& progress, double seconds,
                           const std::optional<EvalReport>& recent) {
  if (was_settled_ && model.run().step == now_.step) return;
  was_settled_ = is_settled;
  const Moment before =
      std::exchange(now_, {epoch, model.run().step, progress.examples, seconds, progress.losses});
  std::optional<double> loss = now_.losses.MeanSince(before.losses);
  if (loss && !std::isfinite(*loss)) loss.reset();
  std::vector<Scalar> means = recent ? ScalarsOf("progressive", *recent) : std::vector<Scalar>();
  if (loss) means.push_back({"train/loss", *loss});
  Record(means, static_cast<double>(now_.examples - before.examples));

  std::optional<JsonObject> tables;
  if (is_settled) {
    tables.emplace();
    std::vector<Scalar> sizes;
    for (const auto& [name, variable] : model.scope().variables()) {
      if (variable.kind() != VarKind::kTable || variable.table().is_part()) continue;
      const Table& table = variable.table();
      const int64_t keys = model.cluster().Sum(table.rows());
      const int64_t waiting = model.cluster().Sum(table.waiting());
      tables->Add(name, JsonObject().Add("keys", keys).Add("waiting", waiting));
      sizes.push_back({StrCat(kKeysTag, Printable(name)), static_cast<double>(keys)});
    }
    Record(sizes, 0);
  }
  if (!log_) return;
  log_->Append(Event("train")
                   .Add("loss", loss)
                   .Add("tables", tables)
                   .Add("progressive", EvalJson(recent))
                   .Line());
}

void Monitor::NoteEvaluation(const EvalReport& report) {
  if (std::exchange(evaluated_step_, now_.step) == now_.step) return;
  if (epoch_ends_.empty()) first_epoch_ = now_.epoch;
  epoch_ends_.push_back(now_.examples);
  Record(ScalarsOf("eval", report), 0);
  if (log_) log_->Append(Event("eval").Add("eval", EvalJson(report)).Line());
}

void Monitor::Record(const std::vector<Scalar>& scalars, double examples) {
  for (const Scalar& scalar : scalars) {
    page_.history[scalar.tag].Add(static_cast<double>(now_.examples), scalar.value, examples);
  }
  if (!events_ || scalars.empty()) return;
  if (!events_->is_begun()) events_->Append(VersionRecord());
  events_->Append(ScalarsRecord(now_.step, scalars));
}

void Monitor::AddFacts(const TrainingSummary& summary) {
  const EpochResult& result = summary.result;
  page_.facts.insert(
      page_.facts.end(),
      {{"Epochs", StrCat(summary.epochs, summary.stopped_on != nullptr
                                             ? StrCat("; kept the best, number ", result.epoch)
                                             : "")},
       {"Examples", StrCat(Grouped(summary.examples), " in ", Fixed(summary.seconds, 2), " s (",
                           Grouped(std::llround(summary.Rate())), " a second)")},
       {"Keys", Grouped(result.keys)},
       {"Seed", StrCat(summary.seed)}});
  page_.evaluation = result.evaluation;
  page_.progressive = result.progressive;
  page_.importance = summary.importance;
  if (summary.stopped_on != nullptr && !epoch_ends_.empty()) {
    page_.best_at = static_cast<double>(epoch_ends_.at(result.epoch - first_epoch_));
  }
}

void Monitor::Finish(const TrainingSummary& summary) {
  if (log_) log_->Append(Event("end").Add("result", summary.Json()).Line());
  if (!report_.empty()) {
    AddFacts(summary);
    page_.Write(report_);
  }
  if (log_) log_->RequireWhole();
  if (events_) events_->RequireWhole();
}

}  // namespace hedgerow::jobs
