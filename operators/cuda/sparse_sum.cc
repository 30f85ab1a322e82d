#include "operators/cuda/sparse_sum.h"

#include "kernels/cuda/gradients.h"
#include "operators/bad_values.h"
#include "operators/cuda/gradient_values.h"

namespace hedgerow {
namespace {

const GpuRows& SparseTerm(const KernelContext& context, size_t i) {
  return context.InputVar(i).OnGpu<GpuRows>();
}

// The program decides this, so the answer is the same in every step.
bool TermsShareKeys(const KernelContext& context) {
  for (size_t i = 1; i < context.InputCount(); ++i) {
    if (SparseTerm(context, i).extent().count != SparseTerm(context, 0).extent().count)
      return false;
  }
  return true;
}

void SumWithSharedKeys(const KernelContext& context) {
  const GpuRows& first = SparseTerm(context, 0);
  auto& out = context.OutputVar(0).OnGpu<GpuRows>();
  out.ShareKeysWith(first);
  const int64_t width = out.width();
  if (context.InputCount() == 1) {
    gpu::CopyRowColumns(first.values(), width, out.values(), width, out.extent(), width);
  }
  for (size_t i = 1; i < context.InputCount(); ++i) {
    gpu::AddValues(ValuesOnGpu(context.InputVar(i)), i == 1 ? first.values() : out.values(),
                   out.values());
  }
}

}  // namespace

bool GpuSparseSum::Applies(const KernelContext& context) {
  for (size_t i = 0; i < context.InputCount(); ++i) {
    if (context.InputVar(i).kind() == VarKind::kSelectedRows) return true;
  }
  return false;
}

void GpuSparseSum::Run(const KernelContext& context) {
  if (context.OutputVar(0).kind() == VarKind::kTensor) return SumMixed(context);
  TermsShareKeys(context) ? SumWithSharedKeys(context) : Merge(context);
}

void GpuSparseSum::Check(const KernelContext& context) const {
  if (const std::optional<uint64_t> key = outside_.raised()) {
    RequireDenseRow(*key, context.Output(0).shape()[0]);
  }
}

void GpuSparseSum::SumMixed(const KernelContext& context) {
  LoDTensor& out = context.Output(0);
  for (size_t i = 0; i < context.InputCount(); ++i) {
    const Variable& term = context.InputVar(i);
    if (term.kind() == VarKind::kSelectedRows) {
      if (i == 0) gpu::CurrentQueue().Fill(out.data(), 0, out.bytes());
      gpu::AddRowsByKey(ValuesOnGpu(term), SparseTerm(context, i).keys(),
                        {out.data(), out.shape()[0]}, outside_.cell());
    } else if (i == 0) {
      out.CopyElementsFrom(term.tensor());
    } else {
      gpu::AddValues(ValuesOnGpu(term), out.data(), out.data());
    }
  }
}

// No input repeats a key, so each can be added as a whole, and nothing needs sorting.
void GpuSparseSum::Merge(const KernelContext& context) {
  const size_t terms = context.InputCount();
  int64_t capacity = 0;
  for (size_t i = 0; i < terms; ++i) capacity += SparseTerm(context, i).extent().capacity;
  auto& out = context.OutputVar(0).OnGpu<GpuRows>();
  const GpuRows::Keys merged = out.Reserve(capacity);
  uint64_t* all_keys = all_keys_.Reserve(capacity);
  int32_t* index = index_.Reserve(capacity);
  int32_t* starts = starts_.Reserve(static_cast<int64_t>(terms) + 1);
  gpu::CurrentQueue().Fill(starts, 0, sizeof(*starts));
  for (size_t i = 0; i < terms; ++i) {
    const GpuRows& term = SparseTerm(context, i);
    gpu::AppendKeys(term.keys(), term.extent(), all_keys, starts + i);
  }
  gpu::Unique(all_keys, {capacity, starts + terms}, std::nullopt,
              {.keys = merged.keys, .index = index, .count = merged.count}, scratch_);
  gpu::ZeroRows(out.extent(), out.width(), out.values());
  for (size_t i = 0; i < terms; ++i) {
    gpu::AddRowsByIndex(ValuesOnGpu(context.InputVar(i)), index, starts + i, out.values());
  }
}

}  // namespace hedgerow
