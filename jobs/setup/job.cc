#include "jobs/setup/job.h"

#include <glog/logging.h>

#include <random>

#include "executor/passes/placement.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow::jobs {

Report Job::Run(FunctionRef<void()> body) {
  ThrowIfCancelled();
  try {
    if (run_->threads > 0) {
      cpu::RunWithThreads(run_->threads, body);
    } else {
      body();
    }
  } catch (const InputError&) {
    ThrowIfCancelled();
    throw;
  } catch (const Error& error) {
    // The message may say where the work is saved.
    if (run_->cancel != nullptr && *run_->cancel) throw Cancelled(error.what());
    throw;
  }
  ThrowIfCancelled();
  return std::move(report_);
}

void Job::ThrowIfCancelled() const {
  if (run_->cancel != nullptr && *run_->cancel) throw Cancelled("the call was cancelled");
}

void Job::Warn(const std::string& text) {
  const std::lock_guard lock(warning_);
  if (run_->on_note && warned_.insert(text).second) run_->on_note(Spelt(text));
}

void Job::Say(const std::string& line) const {
  if (run_->on_status) run_->on_status(Spelt(line));
}

void Job::Emit(const Report& piece) {
  if (run_->on_report) return run_->on_report(piece);
  report_.text += piece.text;
  report_.json += piece.json;
}

CompileOptions Job::Compiling(const Program* follow) const {
  const RunOptions& run = *run_;
  CompileOptions options{.disabled_passes = run.disable_passes,
                         .gpu = {.count = static_cast<int>(run.gpus.value_or(1)),
                                 .table_bytes = run.gpu_table_bytes.value_or(0),
                                 .max_keys = run.gpu_max_keys.value_or(0),
                                 .queue = {.tf32 = run.tf32},
                                 .occupancy = run.gpu_occupancy},
                         .cluster = &ranks()};
  if (run.on_status) {
    // Training and evaluation have a plan each, and would say the same.
    options.gpu.note = [this, said = std::make_shared<std::set<std::string>>()](auto& line) {
      if (said->insert(line).second) Say(line);
    };
  }
  if (!run.place.empty()) {
    options.place = WithContext("--place", [&] { return Place::Parse(run.place); });
  } else if (follow != nullptr && AsksForGpu(*follow)) {
    options.place.reset();
  }
  if (options.place == Place()) {
    RefuseGiven({{"gpus", run.gpus.has_value()},
                 {"gpu_table_bytes", run.gpu_table_bytes.has_value()},
                 {"gpu_max_keys", run.gpu_max_keys.has_value()},
                 {"gpu_occupancy", run.gpu_occupancy},
                 {"tf32", run.tf32}},
                "is for a GPU, so it needs --place=gpu");
  }
  VLOG(1) << "Compiling for " << cpu::CurrentThreads() << " threads and " << ranks().ranks()
          << " ranks";
  return options;
}

hedgerow::SaveOptions Job::Saving(const SaveOptions& options) const {
  return {options.keep, options.deltas, &ranks(), options.overwrite};
}

MissingParameter Job::Missing(MissingParameter by_default) const {
  const std::string& name = run_->load_missing_parameter_strategy;
  if (name.empty()) return by_default;
  return WithContext("--load_missing_parameter_strategy",
                     [&] { return ParseMissingParameter(name); });
}

uint64_t Job::ChooseSeed(std::optional<uint64_t> seed) const {
  if (seed != 0U) return seed.value_or(1);
  // Small enough for any reader of JSON to keep exact.
  constexpr uint64_t kLargest = (uint64_t{1} << 53) - 1;
  std::random_device system;
  const uint64_t drawn =
      ranks().Broadcast(std::uniform_int_distribution<uint64_t>(1, kLargest)(system));
  Say(StrCat("Drew a seed: --seed=", drawn, " repeats this run."));
  return drawn;
}

void Job::RequireSameContent(std::string_view what, std::string_view content) const {
  if (!ranks().alone()) ranks().RequireSame(what, StrCat("the checksum ", cpu::HashName(content)));
}

void RefuseGiven(std::initializer_list<std::pair<const char*, bool>> options,
                 std::string_view reason) {
  for (const auto& [name, is_given] : options) Require(!is_given, "--", name, " ", reason);
}

}  // namespace hedgerow::jobs
