#include "tools/cli/scoring.h"

#include "framework/profile/profile.h"
#include "jobs/setup/model_setup.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_data.h"
#include "tools/cli/open_model.h"
#include "tools/cli/ranks.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {

Scoring::Scoring(const std::string& path)
    : saved(LocalFileSystem(), path),
      data(OpenData("--data", FLAGS_data, ScoringSchema(saved), FLAGS_batch_size)),
      program(SavedProgram(saved.manifest(), path, RepeatedFlag("set"))),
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
