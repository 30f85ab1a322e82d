#include "tools/cli/scoring.h"

#include "executor/profile/profile.h"
#include "executor/program/program_io.h"
#include "framework/error.h"
#include "tools/cli/flags.h"
#include "tools/cli/ranks.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

Program SavedProgram(const SavedModel& saved, const std::string& path) {
  for (const std::string& assignment : RepeatedFlag("set")) {
    const std::string field = assignment.substr(0, assignment.find('='));
    Require(field.find(".param") == std::string::npos ||
                field.find(".param.sparse") != std::string::npos,
            "--set=", Quoted{assignment},
            ": scoring takes parameters as they were saved; only `train` and `run` change them");
  }
  Program program = ProgramOf(saved.manifest().program(), path, RepeatedFlag("set"));
  for (const OpDesc& op : program.ops) {
    Require(Operators().Find(op.type) != nullptr, op.Context(),
            ": it is not built in; give the --plugin that the model was trained with");
  }
  return program;
}

}  // namespace

Scoring::Scoring(const std::string& path)
    : saved(LocalFileSystem(), path),
      data(OpenData("--data", FLAGS_data, ScoringSchema(saved), FLAGS_batch_size)),
      program(SavedProgram(saved, path)),
      options(ScoringFlags(saved)) {
  RequireSameModel(saved);
  RequireCacheOutside(path);
}

std::unique_ptr<Model> Scoring::Load(const Plan& plan) const {
  const Timed timed(Stage::kLoad);
  auto model = std::make_unique<Model>(plan.graph, saved.run().seed, Ranks());
  LoadModel(saved, SavedModel::Parts::kWeights, *model);
  model->run() = saved.run();
  return model;
}

}  // namespace hedgerow::cli
