#pragma once

#include "executor/state/model.h"
#include "jobs/export/compaction.h"
#include "jobs/setup/job.h"

// Telling the user what became of masks and patterns.
namespace hedgerow::jobs {

// For a model that is resumed: each compact parameter that the program makes dense.
void WarnOfExpanded(Job& job, const proto::Manifest& saved, const Graph& graph);

// Each parameter with a `density` that takes its pattern from a dense one of the model.
void WarnOfUnusedDensities(Job& job, const proto::Manifest& saved, const Graph& graph);

// At the end of a run: how far each schedule got that has not reached its ratio.
void WarnOfUnfinishedPruning(Job& job, const Graph& graph, Model& model);

void WarnOfCompaction(Job& job, const Compaction& compaction, bool can_train);

}  // namespace hedgerow::jobs
