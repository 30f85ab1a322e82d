#pragma once

#include "data/dataset.h"
#include "executor/passes/compile.h"
#include "executor/state/model.h"
#include "jobs/metrics/eval_report.h"

namespace hedgerow {

// On a random sample of the data's examples, which is smaller for a wide table. A cell is shuffled
// before features are made, so buckets and crosses follow it. It runs on the CPU of one process.
Importance MeasureImportance(const Program& program, Model& model, const Dataset& data,
                             CompileOptions options);

}  // namespace hedgerow
