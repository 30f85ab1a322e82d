#include "framework/gpu/backend.h"

#include <optional>

#include "framework/registry/initializer.h"
#include "framework/registry/registry.h"

namespace hedgerow {
namespace {

std::optional<GpuBackend> installed_backend;

}  // namespace

std::optional<math::RowInit> RowInitOf(const ComponentDesc& initializer) {
  using Kind = math::RowInit::Kind;
  const std::string& type = initializer.type;
  const Attributes attrs = Initializers().MakerOf(type).Resolve(initializer.attrs);
  const auto with = [&](Kind kind, const char* first, const char* second) {
    return math::RowInit{kind, attrs.Get<float>(first), attrs.Get<float>(second)};
  };
  if (type == "fill_constant") return with(Kind::kConstant, "value", "value");
  if (type == "uniform_random") return with(Kind::kUniform, "min", "max");
  if (type == "gaussian_random") return with(Kind::kGaussian, "mean", "std");
  if (type == "truncated_gaussian_random") return with(Kind::kTruncatedGaussian, "mean", "std");
  return std::nullopt;
}

void InstallGpuBackend(const GpuBackend& backend) { installed_backend = backend; }

const GpuBackend& LoadGpuBackend() {
  LoadModule({"CUDA", "libhedgerow_cuda.so", "nvcc, cuDNN and NCCL are"},
             [] { return installed_backend.has_value(); });
  return *installed_backend;
}

}  // namespace hedgerow
