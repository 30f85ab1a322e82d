// The job `run`.
#include "framework/profile/profile.h"
#include "jobs/interface/jobs.h"
#include "jobs/logs/trained_files.h"
#include "jobs/scoring/feed_runner.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/model_state.h"
#include "jobs/setup/pruning_notes.h"

namespace hedgerow::jobs {
namespace {

void RunSteps(Job& job, const Plan& plan, Model& model, const FeedOptions& options) {
  const TimedPass timed_pass(PassKind::kRun);
  FeedRunner runner(plan, model, options.fetch);
  const auto step = [&] {
    job.ThrowIfCancelled();
    const Timed timed(Stage::kPrint);
    const std::string line = runner.Step() + "\n";
    job.Emit({line, line});
  };
  if (options.feed.empty()) {
    step();
  } else {
    FeedReader feed(LocalFileSystem(), options.feed);
    const auto next = [&] {
      const Timed timed(Stage::kParse);
      return feed.Next(runner.targets());
    };
    bool ran = false;
    for (; next(); ran = true) WithContext(feed.Where(), step);
    Require(ran, "the feed ", Quoted{options.feed}, " holds no steps");
  }
  runner.Finish();
}

}  // namespace

Report Run(const std::string& program, const FeedOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const Program read = ProgramChoice{program}.Read(options.set);
    Require(options.load.empty() || options.warm_start.empty(),
            "--warm_start cannot be given with --load");
    ModelState model{.options = {.seed = options.seed}};
    if (!options.load.empty()) model.Take(SavedModel(LocalFileSystem(), options.load));
    const std::optional<SavedModel> donor = OpenModel(job, options.warm_start);
    const SavedModel* warm_start = donor ? &*donor : nullptr;

    proto::Manifest next;
    if (model.manifest.has_schema()) *next.mutable_schema() = model.manifest.schema();
    if (model.manifest.serving()) next.set_serving(true);
    std::optional<ModelWriter> writer;
    if (!options.out.empty()) {
      writer.emplace(LocalFileSystem(), options.out, job.Saving({.overwrite = options.overwrite}));
    }
    model.HandOver(job, warm_start, writer ? &*writer : nullptr, next);
    if (model.manifest.has_position()) GiveUpRun(next);
    RememberData({{}}, next);
    ForgetOverrides(next);
    SetProgram(read, next);
    model.manifest = std::move(next);

    CompileOptions compile = model.Compiling(job, &read);
    compile.fetches = options.fetch;
    const Plan plan = Compile(read, compile);
    if (options.feed.empty() && !plan.feeds.empty()) {
      Refuse(plan.graph.Var(*plan.feeds.begin()).Context(), ": it needs a value from --feed=FILE");
    }
    model.Start(job, plan, warm_start);
    RunSteps(job, plan, *model.weights, options);
    WarnOfUnfinishedPruning(job, plan.graph, *model.weights);
    if (writer) model.SaveWith(*writer, SaveKind::kState);
  });
}

}  // namespace hedgerow::jobs
