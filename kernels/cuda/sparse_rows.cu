#include "kernels/cuda/sparse_rows.h"

#include "kernels/cuda/fault.h"
#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {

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
