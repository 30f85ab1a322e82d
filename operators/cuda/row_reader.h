#pragma once

#include "framework/cuda/gpu_table.h"
#include "framework/gpu/gpu_rows.h"
#include "framework/operator.h"
#include "kernels/cuda/fault.h"

namespace hedgerow {

// RowReader for a GPU: the part of a pull that touches the table, the operator's first input.
class GpuRowReader {
 public:
  explicit GpuRowReader(const Attributes& attrs);

  void Bind(const KernelContext& context);
  void Check(const KernelContext& context) const;

  // Gives `rows` the keys of the operator's Keys and Offsets, its second and third inputs, and
  // where the table holds them. Unless the run is read-only, it counts and admits them.
  void Locate(const KernelContext& context, GpuRows& rows);

 private:
  math::RowInit uniform_;
  uint64_t seed_;
  bool grows_;
  uint64_t name_hash_ = 0;
  gpu::Fault missing_;
  gpu::Array<uint32_t> first_missing_;
};

}  // namespace hedgerow
