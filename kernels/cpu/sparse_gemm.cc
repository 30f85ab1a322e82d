#include "kernels/cpu/sparse_gemm.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sparse_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// A tile is some rows of a dense operand, transposed: one entry of the sparse matrix then
// multiplies up to this many adjacent vectors. Eight sums hide the latency of a multiply-add.
constexpr int64_t kTileVectors = 8;
constexpr int64_t kLineFloats = 16;
// Products with at most this many rows are not tiled, as most lanes would be idle.
constexpr int64_t kMostUntiledRows = 2;
constexpr int64_t kTaskEntries = 4096;

HWY_INLINE int64_t TileRows() { return kTileVectors * LaneCount(); }

// tile[columns, width] = from[rows, columns] transposed, with zeros past the last row.
void PackTile(const float* from, int64_t stride, int64_t rows, int64_t columns, int64_t width,
              float* tile) {
  if (rows < width) std::fill_n(tile, columns * width, 0.0F);
  Transpose(from, stride, rows, columns, tile, width);
}

float* ThreadScratch(int64_t floats) {
  thread_local AlignedFloats scratch;
  return scratch.Take(floats);
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> Finish(Tag tag, hn::Vec<Tag> sum, Epilogue epilogue, int64_t column) {
  if (epilogue.bias != nullptr) sum = hn::Add(sum, hn::Set(tag, epilogue.bias[column]));
  return epilogue.relu ? hn::IfThenZeroElse(hn::Le(sum, hn::Zero(tag)), sum) : sum;
}

// What one band of the sparse matrix adds to one tile of the product.
struct Band {
  const float* inputs;
  const int32_t* offsets;
  const int32_t* indices;
  const float* values;
  bool is_first;
};

// The column's kVectors sums are a parameter pack, as Highway's vectors may be sizeless types and
// so cannot be put in an array.
template <int64_t kVectors, typename... Sums>
HWY_INLINE void MultiplyColumn(const Band& band, int64_t column, Epilogue epilogue, float* out,
                               Sums... sums) {
  const Floats tag;
  const int64_t lanes = LaneCount();
  if constexpr (sizeof...(Sums) < kVectors) {
    MultiplyColumn<kVectors>(
        band, column, epilogue, out, sums...,
        band.is_first ? hn::Zero(tag) : hn::Load(tag, out + sizeof...(Sums) * lanes));
  } else {
    const int64_t end = band.offsets[column + 1];
    for (int64_t entry = band.offsets[column]; entry < end; ++entry) {
      const Vector weight = hn::Set(tag, band.values[entry]);
      const float* inputs = band.inputs + int64_t{band.indices[entry]} * kVectors * lanes;
      ((sums = hn::MulAdd(hn::Load(tag, inputs), weight, sums), inputs += lanes), ...);
    }
    ((hn::Store(Finish(tag, sums, epilogue, column), tag, out), out += lanes), ...);
  }
}

// One layer's part in a tile. Its input is in `tile`, transposed, or else in `a`. Its output goes
// to `sums`, transposed, and to `c` too unless that is null.
struct TileStage {
  const float* a;
  float* tile;
  float* sums;
  float* c;
};

template <int64_t kVectors>
HWY_NOINLINE void MultiplyTile(TileStage stage, int64_t rows, const BandedMatrix& b,
                               Epilogue epilogue) {
  const int64_t width = kVectors * LaneCount();
  const int64_t k = b.rows.height();
  const int64_t n = b.rows.width;
  float* const sums = stage.sums;
  Band band{stage.tile, b.columns.offsets.data(), b.columns.indices.data(), b.values.data(), true};
  int64_t first = 0;
  const auto take_band = [&](int64_t height) {
    if (stage.a != nullptr) return PackTile(stage.a + first, k, rows, height, width, stage.tile);
    band.inputs = stage.tile + first * width;
  };
  for (; first + b.band_height < k; first += b.band_height) {
    take_band(b.band_height);
    for (int64_t j = 0; j < n; ++j) MultiplyColumn<kVectors>(band, j, {}, sums + j * width);
    band.offsets += n;
    band.is_first = false;
  }
  take_band(k - first);
  for (int64_t begin = 0; begin < n; begin += kLineFloats) {
    const int64_t end = std::min(begin + kLineFloats, n);
    for (int64_t j = begin; j < end; ++j) {
      MultiplyColumn<kVectors>(band, j, epilogue, sums + j * width);
    }
    if (stage.c == nullptr) continue;
    Transpose(sums + begin * width, width, end - begin, rows, stage.c + begin, n);
  }
}

// The most floats of an example that lie between two layers, or in a band of the first.
int64_t WidestOf(std::span<const SparseLayer> layers) {
  int64_t widest = layers.front().matrix->band_height;
  for (const SparseLayer& layer : layers) widest = std::max(widest, layer.matrix->rows.width);
  return widest;
}

// Uses the narrowest tile that holds the rows.
template <int64_t kVectors>
void MultiplyLayers(const float* a, int64_t rows, std::span<const SparseLayer> layers, float* c) {
  const int64_t width = kVectors * LaneCount();
  if constexpr (kVectors > 1) {
    if (rows <= width / 2) return MultiplyLayers<kVectors / 2>(a, rows, layers, c);
  }
  const int64_t floats = WidestOf(layers) * width;
  float* scratch = ThreadScratch(2 * floats);
  TileStage stage{a, scratch, scratch + floats, nullptr};
  for (const SparseLayer& layer : layers) {
    if (&layer == &layers.back()) stage.c = c;
    MultiplyTile<kVectors>(stage, rows, *layer.matrix, layer.epilogue);
    stage = {nullptr, stage.sums, stage.tile, nullptr};
  }
}

// Goes by the rows of b, so as to skip those whose input is 0, as half are after a ReLU.
void MultiplyRow(const float* a, const SparseRows& b, const float* values, float* HWY_RESTRICT c,
                 Epilogue epilogue) {
  const hn::CappedTag<float, 1> tag;
  const int32_t* indices = b.indices.data();
  const int32_t* places = b.places.data();
  std::fill_n(c, b.width, 0.0F);
  for (int64_t row = 0; row < b.height(); ++row) {
    if (a[row] == 0) continue;
    const auto input = hn::Set(tag, a[row]);
    const int64_t end = b.offsets[row + 1];
    for (int64_t entry = b.offsets[row]; entry < end; ++entry) {
      float* sum = c + indices[entry];
      const auto weight = hn::LoadU(tag, values + places[entry]);
      hn::StoreU(hn::MulAdd(input, weight, hn::LoadU(tag, sum)), tag, sum);
    }
  }
  for (int64_t j = 0; j < b.width; ++j) {
    hn::StoreU(Finish(tag, hn::LoadU(tag, c + j), epilogue, j), tag, c + j);
  }
}

void MultiplyRowByLayers(const float* a, std::span<const SparseLayer> layers, float* c) {
  const int64_t floats = WidestOf(layers);
  float* scratch = ThreadScratch(2 * floats);
  for (int64_t i = 0; i < std::ssize(layers); ++i) {
    float* out = i + 1 == std::ssize(layers) ? c : scratch + i % 2 * floats;
    MultiplyRow(a, layers[i].matrix->rows, layers[i].values, out, layers[i].epilogue);
    a = out;
  }
}

// Adds one tile's share to the entries of a row, whose own inputs stay in registers.
template <typename... Inputs>
HWY_INLINE void SampleRow(const float* left, const float* right, const SparseRows& rows,
                          int64_t row, float* values, Inputs... inputs) {
  const Floats tag;
  const int64_t lanes = LaneCount();
  if constexpr (sizeof...(Inputs) < kTileVectors) {
    SampleRow(left + lanes, right, rows, row, values, inputs..., hn::Load(tag, left));
  } else {
    for (int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      const float* other = right + rows.indices[entry] * TileRows();
      Vector sum = hn::Zero(tag);
      ((sum = hn::MulAdd(inputs, hn::Load(tag, other), sum), other += lanes), ...);
      values[rows.places[entry]] += SumLanes(sum);
    }
  }
}

HWY_NOINLINE void SampleRows(const float* left, const float* right, const SparseRows& rows,
                             int64_t begin, int64_t end, float* values) {
  for (int64_t row = begin; row < end; ++row) {
    SampleRow(left + row * TileRows(), right, rows, row, values);
  }
}

}  // namespace

void MultiplySparse(const float* a, int64_t m, std::span<const SparseLayer> layers, float* c) {
  const int64_t k = layers.front().matrix->rows.height();
  const int64_t n = layers.back().matrix->rows.width;
  for (const SparseLayer& layer : layers) {
    BandedMatrix& b = *layer.matrix;
    if (m <= kMostUntiledRows) break;
    ParallelBlocks(b.rows.entries(), kTaskElements, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) b.values[i] = layer.values[b.columns.places[i]];
    });
  }
  ParallelBlocks(m, TileRows(), [&](int64_t begin, int64_t end) {
    if (end - begin > kMostUntiledRows) {
      return MultiplyLayers<kTileVectors>(a + begin * k, end - begin, layers, c + begin * n);
    }
    for (int64_t i = begin; i < end; ++i) MultiplyRowByLayers(a + i * k, layers, c + i * n);
  });
}

void Sample(const float* a, const float* b, int64_t m, const SparseRows& rows, float* scratch,
            float* values) {
  const int64_t k = rows.height();
  const int64_t n = rows.width;
  const int64_t width = TileRows();
  const auto left = [&](int64_t first) { return scratch + first * (k + n); };
  const auto right = [&](int64_t first) { return left(first) + k * width; };
  ParallelBlocks(m, width, [&](int64_t begin, int64_t end) {
    PackTile(a + begin * k, k, end - begin, k, width, left(begin));
    PackTile(b + begin * n, n, end - begin, n, width, right(begin));
  });
  const int64_t entries = rows.entries();
  std::fill_n(values, entries, 0.0F);
  ParallelBlocks(k, k * kTaskEntries / (entries + 1) + 1, [&](int64_t begin, int64_t end) {
    for (int64_t first = 0; first < m; first += width) {
      SampleRows(left(first), right(first), rows, begin, end, values);
    }
  });
}

int64_t RowsInTile() { return TileRows(); }

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(MultiplySparse);
HWY_EXPORT(Sample);
HWY_EXPORT(RowsInTile);

void SparseGemm(const float* a, int64_t m, BandedMatrix& b, const float* values, float* c,
                Epilogue epilogue) {
  const SparseLayer layer{&b, values, epilogue};
  SparseLayers(a, m, {&layer, 1}, c);
}

void SparseLayers(const float* a, int64_t m, std::span<const SparseLayer> layers, float* c) {
  HWY_DYNAMIC_DISPATCH(MultiplySparse)(a, m, layers, c);
}

void SampledGemm(const float* a, const float* b, int64_t m, const SparseRows& out, float* scratch,
                 float* values) {
  HWY_DYNAMIC_DISPATCH(Sample)(a, b, m, out, scratch, values);
}

int64_t SampledGemmScratch(int64_t m, const SparseRows& out) {
  const int64_t tile = SparseTileRows();
  return (m + tile - 1) / tile * tile * (out.height() + out.width);
}

int64_t SparseTileRows() { return HWY_DYNAMIC_DISPATCH(RowsInTile)(); }

namespace {

// The inputs of one band, for one tile of examples.
constexpr int64_t kBandFloats = 7168;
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
#endif
