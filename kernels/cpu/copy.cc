#include "kernels/cpu/copy.h"

#include <cstring>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {

void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t rows, int64_t row_bytes) {
  if (row_bytes == 0) return;
  const int64_t grain = RowsPerTask(row_bytes / static_cast<int64_t>(sizeof(float)));
  ParallelBlocks(rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::memcpy(to + i * to_stride, from + i * from_stride, static_cast<size_t>(row_bytes));
    }
  });
}

}  // namespace hedgerow::cpu
