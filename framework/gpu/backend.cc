#include "framework/gpu/backend.h"

#include <dlfcn.h>
#include <unistd.h>

#include <optional>

#include "framework/error.h"
#include "framework/registry.h"

namespace hedgerow {
namespace {

std::optional<GpuBackend>& Installed() {
  static std::optional<GpuBackend> backend;
  return backend;
}

std::string ModulePath() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&ModulePath), &library);
  const std::string path = library.dli_fname != nullptr ? library.dli_fname : "";
  return path.substr(0, path.rfind('/') + 1) + "libhedgerow_cuda.so";
}

}  // namespace

void InstallGpuBackend(const GpuBackend& backend) { Installed() = backend; }

const GpuBackend& LoadGpuBackend() {
  if (Installed()) return *Installed();
  const std::string path = ModulePath();
  Require(access(path.c_str(), F_OK) == 0, "the CUDA module ", path,
          " is missing; it is built where nvcc, cuDNN and NCCL are found");
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    Refuse("the CUDA module cannot be loaded: ", dlerror());
  }
  const std::string errors = TakeRegistrationErrors();
  Require(errors.empty() && Installed(), "the CUDA module ", path, " is not of this build");
  return *Installed();
}

}  // namespace hedgerow
