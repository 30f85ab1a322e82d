#include "kernels/cpu/sparse_layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hedgerow::cpu {
namespace {

// The inputs of one band, for one tile of examples.
constexpr int64_t kBandFloats = 6144;
// Each column of a band loads and stores its sums, which takes this many entries to repay.
constexpr int64_t kLeastColumnEntries = 4;

int64_t BandHeight(const SparseRows& matrix, int64_t tile_rows) {
  const int64_t for_cache = (matrix.height() * tile_rows + kBandFloats - 1) / kBandFloats;
  const int64_t for_entries = matrix.entries() / (kLeastColumnEntries * matrix.width);
  const int64_t bands = std::max<int64_t>(std::min(for_cache, for_entries), 1);
  // Transposing goes by fours.
  return ((matrix.height() + bands - 1) / bands + 3) / 4 * 4;
}

}  // namespace

BandedMatrix::BandedMatrix(SparseRows matrix, int64_t tile_rows)
    : rows(std::move(matrix)), band_height(BandHeight(rows, tile_rows)), values(rows.entries()) {
  const auto for_each_entry = [&](const auto& visit) {
    for (int64_t row = 0; row < rows.height(); ++row) {
      for (int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
        visit(row / band_height * rows.width + rows.indices[entry], row % band_height, entry);
      }
    }
  };
  const int64_t bands = (rows.height() + band_height - 1) / band_height;
  columns = {band_height, std::vector<int32_t>(bands * rows.width + 1), rows.indices, rows.places};
  for_each_entry(
      [&](int64_t column, int64_t /*index*/, int64_t /*entry*/) { ++columns.offsets[column + 1]; });
  std::partial_sum(columns.offsets.begin(), columns.offsets.end(), columns.offsets.begin());
  std::vector<int32_t> next = columns.offsets;
  for_each_entry([&](int64_t column, int64_t index, int64_t entry) {
    const int32_t at = next[column]++;
    columns.indices[at] = static_cast<int32_t>(index);
    columns.places[at] = rows.places[entry];
  });
}

}  // namespace hedgerow::cpu
