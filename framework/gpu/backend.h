#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/cluster/exchange.h"
#include "framework/gpu/table_mirror.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

class Cluster;

// What the CUDA module offers, besides the kernels that it registers.
struct GpuBackend {
  // See gpu::ListGpus.
  std::vector<std::string> (*list)();
  gpu::Gpu& (*open)(int index);
  std::unique_ptr<TableMirror> (*mirror)(Table& table, MirrorOptions options);
  // An exchange for each of the GPUs.
  std::vector<std::unique_ptr<Exchange>> (*connect)(std::span<gpu::Gpu* const> gpus);
  // The exchange between the GPUs of a cluster's ranks, which all call this with one of their own.
  // Its calls are also calls of the cluster.
  std::unique_ptr<Exchange> (*join)(Cluster& cluster, gpu::Gpu& gpu);
};

// The module calls this as it loads.
void InstallGpuBackend(const GpuBackend& backend);

// Loads the module, which lies beside this library, unless it is loaded. Throws, with the cause, if
// that fails.
const GpuBackend& LoadGpuBackend();

}  // namespace hedgerow
