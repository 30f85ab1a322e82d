#pragma once

#include "jobs/commands.h"

namespace hedgerow::jobs {

// Runs the call, and gives the time of each stage and operator as a status. It also writes a Chrome
// trace, unless `trace_path` is empty. A call that fails after a step, or is cancelled, still gets
// its profile. The profile covers the whole process, so no other job may run meanwhile.
void RunProfiled(Call& call, const std::string& trace_path);

}  // namespace hedgerow::jobs
