#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/gemm.h"

namespace hedgerow::cpu {

// The pattern of a sparse matrix as the kernels want it. It is built once, and the values stay
// where the caller keeps them, in any order.

// Row i has the entries [offsets[i], offsets[i + 1]). Entry e is in the column indices[e], and its
// value is number places[e] of the matrix's values.
struct SparseRows {
  int64_t width = 0;
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> indices = {};
  std::vector<int32_t> places = {};

  int64_t height() const { return std::ssize(offsets) - 1; }
  int64_t entries() const { return std::ssize(indices); }
};

// The same entries again, cut into bands of rows whose inputs fit the first-level cache.
struct BandedMatrix {
  BandedMatrix() = default;
  // For tiles of that many examples.
  BandedMatrix(SparseRows matrix, int64_t tile_rows);

  SparseRows rows;
  int64_t band_height = 1;
  // The columns of the first band, then those of the second, and so on. Their indices rise, and
  // count from the band's first row.
  SparseRows columns;
  // Scratch memory, for the values in the order of `columns`.
  std::vector<float> values;
};

// Products with a sparse matrix. They vectorise over the rows of the dense operands, which are the
// examples of a batch, so their speed does not depend on where the entries lie.

// c[m, n] = a[m, k] b[k, n], where b has `values`. Each sum runs in order of k, as in PackedGemm,
// so for finite numbers the two give equal results. It overwrites the scratch memory of `b`.
void SparseGemm(const float* a, int64_t m, BandedMatrix& b, const float* values, float* c,
                Epilogue epilogue = {});

struct SparseLayer {
  BandedMatrix* matrix;
  const float* values;
  Epilogue epilogue;
};

// SparseGemm by each layer in turn, with the same bits. A tile of examples goes through all of them
// while it is in cache, and is transposed only at the ends.
void SparseLayers(const float* a, int64_t m, std::span<const SparseLayer> layers, float* c);

// The entries of a^T b that `out` lists, for a[m, out.height()] and b[m, out.width]. `scratch` is
// aligned to a cache line and has SampledGemmScratch floats.
void SampledGemm(const float* a, const float* b, int64_t m, const SparseRows& out, float* scratch,
                 float* values);
int64_t SampledGemmScratch(int64_t m, const SparseRows& out);

// How many rows of a dense operand the kernels take at a time, on this processor.
int64_t SparseTileRows();

}  // namespace hedgerow::cpu
