#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow::gpu {

// A run of each row of one array, and where it goes in another. Sizes are in bytes, and are
// multiples of 4.
struct Band {
  const std::byte* from;
  int64_t from_stride;
  std::byte* to;
  int64_t to_stride;
  int64_t bytes;
};

// Copies bands that have the same number of rows, several in one launch.
class BandCopier {
 public:
  static constexpr int kBandsInLaunch = 4;

  explicit BandCopier(int64_t rows) : rows_(rows) {}

  void Add(const Band& band);
  // Call it after the last band.
  void Flush();

 private:
  int64_t rows_;
  Band bands_[kBandsInLaunch] = {};
  int count_ = 0;
};

struct MatrixSize {
  int64_t rows;
  int64_t columns;

  bool operator==(const MatrixSize&) const = default;
};

// Copies a matrix into one of another size: it is cut off, or filled up with zeros.
void ResizeMatrix(const float* from, MatrixSize from_size, float* to, MatrixSize to_size);

}  // namespace hedgerow::gpu
