#pragma once

#include "framework/gpu/gpu_rows.h"
#include "framework/operator.h"
#include "kernels/cuda/groups.h"
#include "kernels/math/pooling.h"

// The GPU's side of operators/sparse/pulled_rows.h, which has the order of the ports.
namespace hedgerow::pulled {

inline math::Items ItemsOnGpu(const KernelContext& context) {
  const auto& rows = context.InputVar(0).OnGpu<const GpuRows>();
  return {rows.values(), rows.width(), context.Input(1).data<int32_t>()};
}

inline gpu::Groups GroupsOnGpu(const KernelContext& context) {
  const LoDTensor& index = context.Input(1);
  return {context.InputVar(0).OnGpu<GpuRows>().extent(), index.size(), index.data<int32_t>(),
          context.Input(2).data<int32_t>(), context.Input(3).data<int32_t>()};
}

// Gives the gradient the keys of Pulled, and with them the addresses that the update needs.
inline GpuRows& StartGradientOnGpu(const KernelContext& context) {
  auto& gradient = context.OutputVar(0).OnGpu<GpuRows>();
  gradient.ShareKeysWith(context.InputVar(0).OnGpu<GpuRows>());
  return gradient;
}

}  // namespace hedgerow::pulled
