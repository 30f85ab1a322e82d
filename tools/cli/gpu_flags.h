#pragma once

#include "executor/devices/team.h"

namespace hedgerow::cli {

GpuOptions GpuFlags();

// For a run on the CPU, where they would do nothing.
void RefuseGpuFlags();

}  // namespace hedgerow::cli
