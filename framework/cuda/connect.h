#pragma once

#include "framework/gpu/backend.h"

namespace hedgerow {

// GpuBackend::connect.
std::vector<std::unique_ptr<Exchange>> ConnectGpus(std::span<gpu::Gpu* const> gpus);

}  // namespace hedgerow
