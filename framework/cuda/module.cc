#include "framework/cuda/collectives.h"
#include "framework/cuda/gpu_table.h"
#include "framework/gpu/backend.h"
#include "framework/registry/registry.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow {
namespace {

std::unique_ptr<TableMirror> Mirror(Table& table, MirrorOptions options) {
  return std::make_unique<GpuTable>(table, std::move(options));
}

HEDGEROW_AT_LOAD("the CUDA module", InstallGpuBackend({&gpu::ListGpus, &gpu::OpenGpu, &Mirror,
                                                       &ConnectGpus, &JoinGpus}));

}  // namespace
}  // namespace hedgerow
