#pragma once

#include <cstdint>
#include <vector>

// The pattern of a sparse matrix as the kernels want it. It is built once, and the values stay
// where the caller keeps them, in any order.
namespace hedgerow::cpu {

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

}  // namespace hedgerow::cpu
