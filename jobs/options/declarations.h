#pragma once

#include "jobs/options/option_set.h"

// Each option's name, range and help. A function adds those of one job, with the ones of RunOptions
// that the job heeds.
namespace hedgerow::jobs {

// For jobs that have only `threads`.
struct NoOptions {};

struct PredictOptions {
  // None stands for the program's output.
  Names fetch = {};
};

// For the lines that the command `predict` prints.
struct PredictTextOptions {
  PredictOptions scores = {};
  Names ids = {};
  bool raw_ids = false;
};

// These four are parts of several jobs. `name` is "train" or "data".
void DeclareData(OptionSet& set, std::string_view name, std::optional<Data>& data);
void DeclareOverrides(OptionSet& set, Overrides& overrides);
void Declare(OptionSet& set, ModelOptions& options, bool is_daily = false);
void Declare(OptionSet& set, SaveOptions& options);

void DeclareTrain(OptionSet& set, TrainOptions& options, RunOptions& run, bool is_daily);
// Only those of RunOptions.
void DeclareServe(OptionSet& set, RunOptions& run);

void Declare(OptionSet& set, NoOptions& options, RunOptions& run);
void Declare(OptionSet& set, Schema& schema, RunOptions& run);
void Declare(OptionSet& set, EvalOptions& options, RunOptions& run);
void Declare(OptionSet& set, ExplainOptions& options, RunOptions& run);
void Declare(OptionSet& set, PredictOptions& options, RunOptions& run);
void Declare(OptionSet& set, PredictTextOptions& options, RunOptions& run);
void Declare(OptionSet& set, ExportOptions& options, RunOptions& run);
void Declare(OptionSet& set, FeedOptions& options, RunOptions& run);
void Declare(OptionSet& set, InspectOptions& options, RunOptions& run);
void Declare(OptionSet& set, PruneOptions& options, RunOptions& run);
void Declare(OptionSet& set, EraseOptions& options, RunOptions& run);
void Declare(OptionSet& set, ShrinkOptions& options, RunOptions& run);
void Declare(OptionSet& set, ImportRowsOptions& options, RunOptions& run);
void Declare(OptionSet& set, ExportRowsOptions& options, RunOptions& run);
void Declare(OptionSet& set, ImportLegacyOptions& options, RunOptions& run);
void Declare(OptionSet& set, ExportLegacyOptions& options, RunOptions& run);
void Declare(OptionSet& set, MergeOptions& options, RunOptions& run);
void Declare(OptionSet& set, ApplyOptions& options, RunOptions& run);
void Declare(OptionSet& set, RollbackOptions& options, RunOptions& run);
void Declare(OptionSet& set, CheckOptions& options, RunOptions& run);
void Declare(OptionSet& set, GraphOptions& options, RunOptions& run);
void Declare(OptionSet& set, OpsOptions& options, RunOptions& run);
void Declare(OptionSet& set, SynthOptions& options, RunOptions& run);

// Refuses values that are out of their ranges.
template <typename Options>
void RequireValidOptions(Options options, RunOptions run) {
  OptionSet set;
  Declare(set, options, run);
  set.Check();
}

}  // namespace hedgerow::jobs
