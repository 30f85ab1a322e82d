#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"
#include "kernels/gpu/array.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow::gpu {

// Rows of floats, as in a dense or a sparse gradient.
struct Values {
  const float* data;
  Extent rows;
  int64_t width;
};

// Adds the sum of squares to *total, in doubles and in an order that depends only on the size.
void AddSquares(Values x, Array<double>& scratch, double* total);

// *norm = sqrt(*squares).
void StoreRoot(const double* squares, float* norm);

struct Clipping {
  // If not null, x is first scaled by max_norm / *norm, where that is below 1.
  const float* norm;
  double max_norm;
  // Then each element is kept within this of 0. NaN stays NaN.
  float limit;
};
void Clip(Values x, Clipping clipping, float* out);

// Moving and adding the rows of sparse gradients.

void CopyRowColumns(const float* from, int64_t from_width, float* to, int64_t to_width, Extent rows,
                    int64_t columns);

void ZeroRows(Extent rows, int64_t width, float* out);

// out = a + b. It may be either.
void AddValues(Values a, const float* b, float* out);

// Copies keys to all + start[0], and sets start[1] to where they end.
void AppendKeys(const uint64_t* keys, Extent extent, uint64_t* all, int32_t* start);

// Adds row j to row index[*start + j] of `out`. Those must be distinct.
void AddRowsByIndex(Values rows, const int32_t* index, const int32_t* start, float* out);

// A matrix whose rows are named by keys.
struct KeyedMatrix {
  float* values;
  int64_t height;
};

// Adds row j to row keys[j], and raises the first key that is outside.
void AddRowsByKey(Values rows, const uint64_t* keys, KeyedMatrix out, FaultCell* fault);

}  // namespace hedgerow::gpu
