#pragma once

#include "framework/gpu/backend.h"

namespace hedgerow {

// GpuBackend::join.
std::unique_ptr<Exchange> JoinGpus(Cluster& cluster, gpu::Gpu& gpu);

}  // namespace hedgerow
