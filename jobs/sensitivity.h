#pragma once

#include "jobs/setup/job.h"

namespace hedgerow::jobs {

// Reports the model's metrics with each parameter pruned alone, and with all together, at each
// ratio of `options.sensitivity`. It changes nothing.
void MeasureSensitivity(Job& job, const std::string& path, const PruneOptions& options);

}  // namespace hedgerow::jobs
