#include "kernels/cuda/gradients.h"

#include "kernels/cuda/fault.h"
#include "kernels/cuda/launch.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow::gpu {

void AddSquares(Values x, Array<double>& scratch, double* total) {
  constexpr int64_t kFan = 128;
  constexpr int64_t kPartials = kFan * kFan;
  double* partials = scratch.Reserve(kPartials + kFan);
  double* sums = partials + kPartials;
  Launch(
      {kPartials}, HEDGEROW_BODY(int64_t first) {
        const int64_t n = x.rows.Get() * x.width;
        double sum = 0;
        for (int64_t i = first; i < n; i += kPartials) sum += double{x.data[i]} * x.data[i];
        partials[first] = sum;
      });
  Launch(
      {kFan}, HEDGEROW_BODY(int64_t first) {
        double sum = 0;
        for (int64_t i = first; i < kPartials; i += kFan) sum += partials[i];
        sums[first] = sum;
      });
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        double sum = *total;
        for (int64_t i = 0; i < kFan; ++i) sum += sums[i];
        *total = sum;
      });
}

void StoreRoot(const double* squares, float* norm) {
  Launch({1}, HEDGEROW_BODY(int64_t /*thread*/) { *norm = static_cast<float>(sqrt(*squares)); });
}

void Clip(Values x, Clipping clipping, float* out) {
  Launch(
      x.rows, x.width, HEDGEROW_BODY(int64_t row, int64_t column) {
        const int64_t i = row * x.width + column;
        const double norm = clipping.norm != nullptr ? *clipping.norm : 0;
        const double scale = norm > clipping.max_norm ? clipping.max_norm / norm : 1;
        out[i] =
            math::Clamp(static_cast<float>(x.data[i] * scale), -clipping.limit, clipping.limit);
      });
}

void CopyRowColumns(const float* from, int64_t from_width, float* to, int64_t to_width, Extent rows,
                    int64_t columns) {
  Launch(
      rows, columns, HEDGEROW_BODY(int64_t j, int64_t column) {
        to[j * to_width + column] = from[j * from_width + column];
      });
}

void ZeroRows(Extent rows, int64_t width, float* out) {
  Launch(rows, width, HEDGEROW_BODY(int64_t j, int64_t column) { out[j * width + column] = 0; });
}

void AddValues(Values a, const float* b, float* out) {
  Launch(
      a.rows, a.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        const int64_t i = j * a.width + column;
        out[i] = a.data[i] + b[i];
      });
}

void AppendKeys(const uint64_t* keys, Extent extent, uint64_t* all, int32_t* start) {
  Launch(
      {extent.capacity + 1}, HEDGEROW_BODY(int64_t j) {
        if (j < extent.Get()) all[start[0] + j] = keys[j];
        if (j == extent.Get()) start[1] = static_cast<int32_t>(start[0] + j);
      });
}

void AddRowsByIndex(Values rows, const int32_t* index, const int32_t* start, float* out) {
  Launch(
      rows.rows, rows.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        out[index[*start + j] * rows.width + column] += rows.data[j * rows.width + column];
      });
}

void AddRowsByKey(Values rows, const uint64_t* keys, KeyedMatrix out, FaultCell* fault) {
  Launch(
      rows.rows, rows.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        const auto outside = [&](int64_t i) {
          return keys[i] >= static_cast<uint64_t>(out.height);
        };
        if (column == 0 && IsFirstBad(j, outside)) fault->Raise(keys[j]);
        if (outside(j)) return;
        out.values[keys[j] * rows.width + column] += rows.data[j * rows.width + column];
      });
}

}  // namespace hedgerow::gpu
