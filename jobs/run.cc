#include "framework/base/error.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/profile/profile.h"
#include "jobs/logs/trained_files.h"
#include "jobs/scoring/feed_runner.h"
#include "jobs/setup/model_settings.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void RunFeed(FeedRunner& runner) {
  FeedReader feed(LocalFileSystem(), FLAGS_feed);
  const auto next = [&] {
    const Timed timed(Stage::kParse);
    return feed.Next(runner.targets());
  };
  bool ran = false;
  for (; next(); ran = true) {
    const Timed timed(Stage::kPrint);
    Print(WithContext(feed.Where(), [&] { return runner.Step(); }) + "\n");
    // Whoever writes the feed may be waiting for this line.
    Flush();
  }
  Require(ran, "the feed ", Quoted{FLAGS_feed}, " holds no steps");
}

void RunSteps(const Plan& plan, Model& model, const std::vector<std::string>& fetches) {
  const TimedPass timed_pass(PassKind::kRun);
  FeedRunner runner(plan, model, fetches);
  if (FLAGS_feed.empty()) {
    const Timed timed(Stage::kPrint);
    Print(runner.Step() + "\n");
  } else {
    RunFeed(runner);
  }
  runner.Finish();
}

void Run(const Operands& operands) {
  const std::string& program_path = operands[0];
  const Program program = ReadProgramFile(program_path);
  const std::optional<SavedModel> saved = OpenModel(FLAGS_load);
  CompileOptions options = ResumeFlags(program, saved);
  options.fetches = SplitNames(FLAGS_fetch);
  const Plan plan = Compile(program, options);
  if (FLAGS_feed.empty() && !plan.feeds.empty()) {
    Refuse(plan.graph.Var(*plan.feeds.begin()).Context(), ": it needs a value from --feed=FILE");
  }
  const std::optional<SavedModel> donor = OpenModel(FLAGS_warm_start);
  proto::Manifest manifest;
  if (saved && saved->manifest().has_schema())
    *manifest.mutable_schema() = saved->manifest().schema();
  if (saved && saved->manifest().serving()) manifest.set_serving(true);
  std::optional<ModelWriter> writer;
  if (!FLAGS_out.empty()) writer.emplace(LocalFileSystem(), FLAGS_out, SaveFlags());
  TakeOver(saved, donor, writer, manifest);
  if (saved && saved->manifest().has_position()) GiveUpRun(manifest);
  RememberData({{}}, manifest);
  ForgetOverrides(manifest);
  SetProgram(program, manifest);
  const std::unique_ptr<Model> model = StartModel(plan, saved);

  RunSteps(plan, *model, options.fetches);
  NoteUnfinishedPruning(plan.graph, *model);
  if (!writer) return;
  const Timed timed(Stage::kSave);
  writer->Save(std::move(manifest), model->run(), model->scope());
}

HEDGEROW_COMMAND(Group::kComputing, "run", {"PROGRAM"},
                 "Run a program on variables fed as JSON, and print chosen variables.",
                 "run toy.pbtxt --feed=steps.jsonl --fetch=loss,w", {},
                 Computing({"feed", "fetch", "load", "warm_start", "out", "seed", "gpu_max_keys"}),
                 &Run);

}  // namespace
}  // namespace hedgerow::cli
