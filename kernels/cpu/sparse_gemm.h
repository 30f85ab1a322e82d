#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/sparse_layout.h"

// Products with a sparse matrix. They vectorise over the rows of the dense operands, which are the
// examples of a batch, so their speed does not depend on where the entries lie.
namespace hedgerow::cpu {

// c[m, n] = a[m, k] b[k, n], where b has `values`. Each sum runs in order of k, as in PackedGemm,
// so for finite numbers the two give equal results. It overwrites the scratch memory of `b`.
void SparseGemm(const float* a, int64_t m, BandedMatrix& b, const float* values, float* c,
                Epilogue epilogue = {});

// The entries of a^T b that `out` lists, for a[m, out.height()] and b[m, out.width]. `scratch` is
// aligned to a cache line and has SampledGemmScratch floats.
void SampledGemm(const float* a, const float* b, int64_t m, const SparseRows& out, float* scratch,
                 float* values);
int64_t SampledGemmScratch(int64_t m, const SparseRows& out);

// How many rows of a dense operand the kernels take at a time, on this processor.
int64_t SparseTileRows();

}  // namespace hedgerow::cpu
