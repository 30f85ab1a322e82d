// The jobs on a folder's generations: `verify`, `apply`, `merge` and `rollback`.
#include "framework/checkpoint/history.h"

#include "jobs/inspection/save_text.h"
#include "jobs/interface/jobs.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {
namespace {

uint64_t BeforeTheLastDay(const std::string& path) {
  const std::vector<GenerationInfo> all = ListGenerations(LocalFileSystem(), path);
  const GenerationInfo& head = all.back();
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const GenerationInfo& one) {
    return one.finished && (!head.finished || one.days < head.days);
  });
  Require(found != all.rend(), path,
          ": the folder keeps no save from before its last day; a larger --keep would");
  return found->number;
}

std::string WhereItIs(const std::string& model, const GenerationInfo& head) {
  return StrCat(Printable(model), " is at ", DescribeGeneration(head));
}

}  // namespace

Report Verify(const std::string& model, const RunOptions& run) {
  return RunJob(NoOptions(), run, [&](Job& job) {
    const std::vector<GenerationInfo> kept = VerifyModel(LocalFileSystem(), model);
    job.Emit({StrCat(GenerationsTable(kept), "\n", Printable(model), " is sound\n"),
              JsonObject().Add("ok", true).Add("generations", GenerationsJson(kept)).Line()});
  });
}

Report Apply(const std::string& model, const std::vector<std::string>& generations,
             const ApplyOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Require(!generations.empty(), "`apply` needs a delta or a full save");
    const ApplyResult result =
        ApplyGenerations(LocalFileSystem(), model, generations, {options.keep, options.overwrite});
    job.Say(StrCat("Applied ", result.applied, " of ", generations.size(), "; ",
                   WhereItIs(model, result.head)));
  });
}

Report Merge(const std::string& model, const MergeOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const std::string& out = options.out.empty() ? model : options.out;
    const GenerationInfo head =
        MergeModel(LocalFileSystem(), model, out, {options.keep, options.overwrite});
    job.Say("Merged; " + WhereItIs(out, head));
  });
}

Report Rollback(const std::string& model, const RollbackOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Require(!options.day || !options.to, "give --to or --day, but not both");
    std::optional<uint64_t> target = options.to;
    if (options.day) target = BeforeTheLastDay(model);
    job.Say("Rolled back; " + WhereItIs(model, RollBackModel(LocalFileSystem(), model, target)));
  });
}

}  // namespace hedgerow::jobs
