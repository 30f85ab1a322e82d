#include "framework/gpu/backend.h"

#include <optional>

#include "framework/registry/plugin.h"

namespace hedgerow {
namespace {

std::optional<GpuBackend>& Installed() {
  static std::optional<GpuBackend> backend;
  return backend;
}

}  // namespace

void InstallGpuBackend(const GpuBackend& backend) { Installed() = backend; }

const GpuBackend& LoadGpuBackend() {
  LoadModule({"CUDA", "libhedgerow_cuda.so", "nvcc, cuDNN and NCCL are"},
             [] { return Installed().has_value(); });
  return *Installed();
}

}  // namespace hedgerow
