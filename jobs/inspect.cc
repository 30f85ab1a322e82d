// The job `inspect`.
#include "jobs/editing/keys.h"
#include "jobs/editing/variables.h"
#include "jobs/inspection/model_view.h"
#include "jobs/interface/jobs.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {
namespace {

Report InspectKey(const SavedModel& saved, const InspectOptions& options) {
  Require(options.key.empty() || options.text.empty(), "give --key or --text, and not both");
  const uint64_t key =
      options.text.empty()
          ? WithContext("--key", [&] { return ParseKey(options.key); })
          : WithContext("--text", [&] { return KeyOfText(saved.manifest(), options.text); });
  const Scope scope = LoadVariables(saved);
  const Names tables = ChooseTables(scope, options.table);
  return {KeyText(scope, tables, key), KeyJson(scope, tables, key)};
}

}  // namespace

Report Inspect(const std::string& model, const InspectOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const SavedModel saved(LocalFileSystem(), model);
    if (!options.key.empty() || !options.text.empty()) return job.Emit(InspectKey(saved, options));
    const Scope scope = LoadVariables(saved);
    ModelView view{saved.manifest(), scope, {}, ListGenerations(LocalFileSystem(), model)};
    if (saved.manifest().table_size() > 0 || !options.table.empty()) {
      view.tables = ChooseTables(scope, options.table);
    }
    job.Emit({ModelText(view), ModelJson(view)});
  });
}

}  // namespace hedgerow::jobs
