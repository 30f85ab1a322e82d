#include "kernels/cuda/copy.h"
#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {
namespace {

using Word = uint32_t;

// Rows of an odd width allow no wide loads. So that enough bytes are under way all the same, a
// thread loads its column of this many rows before it stores any.
constexpr int kRowsInFlight = 8;

Extent RowGroups(int64_t rows) { return {(rows + kRowsInFlight - 1) / kRowsInFlight}; }

// The columns of the bands follow each other.
struct CopyBands {
  Band bands[BandCopier::kBandsInLaunch];
  int64_t rows;

  HEDGEROW_DEVICE void operator()(int64_t group, int64_t column) const {
    int64_t offset = column * int64_t{sizeof(Word)};
    Band band = bands[0];
    for (int i = 1; i < BandCopier::kBandsInLaunch; ++i) {
      if (offset < band.bytes) break;
      offset -= band.bytes;
      band = bands[i];
    }
    const int64_t first = group * kRowsInFlight;
    Word words[kRowsInFlight] = {};
    for (int i = 0; i < kRowsInFlight; ++i) {
      const int64_t at = (first + i) * band.from_stride + offset;
      if (first + i < rows) words[i] = *reinterpret_cast<const Word*>(band.from + at);
    }
    for (int i = 0; i < kRowsInFlight; ++i) {
      const int64_t at = (first + i) * band.to_stride + offset;
      if (first + i < rows) *reinterpret_cast<Word*>(band.to + at) = words[i];
    }
  }
};

}  // namespace

void BandCopier::Add(const Band& band) {
  if (band.bytes > 0) bands_[count_++] = band;
  if (count_ == kBandsInLaunch) Flush();
}

void BandCopier::Flush() {
  CopyBands copy{{}, rows_};
  int64_t bytes = 0;
  for (int i = 0; i < count_; ++i) {
    copy.bands[i] = bands_[i];
    bytes += bands_[i].bytes;
  }
  Launch(RowGroups(rows_), bytes / int64_t{sizeof(Word)}, copy);
  count_ = 0;
}

void ResizeMatrix(const float* from, MatrixSize from_size, float* to, MatrixSize to_size) {
  Launch(
      RowGroups(to_size.rows), to_size.columns, HEDGEROW_BODY(int64_t group, int64_t column) {
        const int64_t first = group * kRowsInFlight;
        float values[kRowsInFlight];
        for (int i = 0; i < kRowsInFlight; ++i) {
          const bool inside = first + i < from_size.rows && column < from_size.columns;
          values[i] = inside ? from[(first + i) * from_size.columns + column] : 0;
        }
        for (int i = 0; i < kRowsInFlight; ++i) {
          if (first + i < to_size.rows) to[(first + i) * to_size.columns + column] = values[i];
        }
      });
}

}  // namespace hedgerow::gpu
