#pragma once

#include <memory>
#include <span>
#include <vector>

#include "framework/exchange.h"
#include "framework/gpu/table_mirror.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

// What the CUDA module offers, besides the kernels that it registers.
struct GpuBackend {
  gpu::Gpu& (*open)(int index);
  std::unique_ptr<TableMirror> (*mirror)(Table& table, MirrorOptions options);
  // An exchange for each of the GPUs.
  std::vector<std::unique_ptr<Exchange>> (*connect)(std::span<gpu::Gpu* const> gpus);
};

// The module calls this as it loads.
void InstallGpuBackend(const GpuBackend& backend);

// Loads the module, which lies beside this library, unless it is loaded. Throws, with the cause, if
// that fails.
const GpuBackend& LoadGpuBackend();

}  // namespace hedgerow
