#include "kernels/cpu/copy.h"

#include <cstring>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {

namespace {

struct RowCopy {
  const std::byte* from;
  int64_t from_stride;
  std::byte* to;
  int64_t to_stride;
  int64_t row_bytes;
};

// Copies of a fixed size compile to moves. A row's last piece may overlap the one before.
template <int64_t kPiece>
void CopyInPieces(const RowCopy copy, int64_t begin, int64_t end) {
  const int64_t last = copy.row_bytes - kPiece;
  for (int64_t i = begin; i < end; ++i) {
    const std::byte* from = copy.from + i * copy.from_stride;
    std::byte* to = copy.to + i * copy.to_stride;
    for (int64_t at = 0; at < last; at += kPiece) std::memcpy(to + at, from + at, kPiece);
    std::memcpy(to + last, from + last, kPiece);
  }
}

void CopyBlock(const RowCopy& copy, int64_t begin, int64_t end) {
  // Below this, a call to memcpy costs more than the row.
  constexpr int64_t kWideRow = 256;
  const int64_t bytes = copy.row_bytes;
  if (bytes >= 32 && bytes < kWideRow) return CopyInPieces<32>(copy, begin, end);
  if (bytes >= 4 && bytes < 32) return CopyInPieces<4>(copy, begin, end);
  for (int64_t i = begin; i < end; ++i) {
    std::memcpy(copy.to + i * copy.to_stride, copy.from + i * copy.from_stride,
                static_cast<size_t>(bytes));
  }
}

}  // namespace

void CopyRowsHere(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                  int64_t rows, int64_t row_bytes) {
  if (row_bytes > 0) CopyBlock({from, from_stride, to, to_stride, row_bytes}, 0, rows);
}

void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t rows, int64_t row_bytes) {
  if (row_bytes == 0) return;
  const RowCopy copy{from, from_stride, to, to_stride, row_bytes};
  const int64_t grain = RowsPerTask(row_bytes / static_cast<int64_t>(sizeof(float)));
  ParallelBlocks(rows, grain, [&](int64_t begin, int64_t end) { CopyBlock(copy, begin, end); });
}

}  // namespace hedgerow::cpu
