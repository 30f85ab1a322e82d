#include "kernels/cpu/keyed_gemm.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/cpu/integer_gemm.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/keyed_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/arithmetic-inl.h"
#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// A task computes a strip of this many vectors of columns, for one block of rows.
constexpr size_t kStripVectors = 4;
constexpr int64_t kMostTileRows = 4;
// It keeps this many terms, from this many runs, until it adds them to the rows' sums.
constexpr int64_t kKeptTerms = 3 * kKeyedRows / 2;
constexpr int64_t kKeptRuns = 16;

HWY_INLINE int64_t StripColumns() { return kStripVectors * LaneCount(); }

// A vector of words is two of columns.
template <typename Arithmetic>
constexpr int64_t kVectorsOfB = Arithmetic::kIntegers ? kStripVectors / 2 : kStripVectors;

// The inputs of each group of one run, in one block of rows.
struct Distinct {
  float* inputs;  // [count, depth]
  float* scales;  // only for integers
  int64_t depth;
  int64_t count;
  const int32_t* groups;
  // Its first column of a, and row of b.
  int64_t first;
};

struct KeyedProduct {
  const float* a;
  std::vector<ColumnRun> runs;
  const float* b;
  const IntegerMatrix* integers;
  int64_t m;
  // Of b, in floats or in words.
  int64_t n;
  int64_t k;
  float* c;
  Epilogue epilogue;
};

const int32_t* OwnGroups() {
  static const auto numbers = [] {
    std::array<int32_t, kKeyedRows> all{};
    std::iota(all.begin(), all.end(), 0);
    return all;
  }();
  return numbers.data();
}

template <typename Arithmetic>
HWY_INLINE void TakeDistinct(const float* a, int64_t k, int64_t rows, Distinct& out) {
  int32_t firsts[kKeyedRows + 1];
  int32_t count = 0;
  for (int32_t i = 0; i < rows; ++i) {
    firsts[count] = i;
    count += static_cast<int32_t>(out.groups[i] == count);
  }
  out.count = count;
  constexpr int64_t kAhead = 8;
  for (int64_t g = 0; g < count; ++g) {
    const float* from = a + firsts[g] * k + out.first;
    if (g + kAhead < count) {
      PrefetchRange(reinterpret_cast<uintptr_t>(a + firsts[g + kAhead] * k + out.first),
                    out.depth * sizeof(float));
    }
    float* to = out.inputs + g * out.depth;
    if constexpr (Arithmetic::kIntegers) {
      out.scales[g] = RoundToWords(from, out.depth, to);
    } else {
      CopyFew(from, out.depth, to);
    }
  }
}

// The last tile may run past the groups, into memory that is there for it.
template <typename Arithmetic>
HWY_NOINLINE void MultiplyRun(const Distinct run, StridedMatrix b, float* terms) {
  constexpr int64_t kHeight = Arithmetic::kIntegers ? 4 : 3;
  const Floats tag;
  for (int64_t g = 0; g < run.count; g += kHeight) {
    // The next tile's stores would otherwise wait for their lines.
    PrefetchRange(reinterpret_cast<uintptr_t>(terms + (g + kHeight) * StripColumns()),
                  kHeight * StripColumns() * sizeof(float));
    const auto store = [&](auto sums, int64_t row, int64_t column) HWY_ATTR {
      float* to = terms + (g + row) * StripColumns() + column;
      if constexpr (Arithmetic::kIntegers) {
        const float scale = run.scales[g + row];
        hn::Store(InIntegers::Lower(sums, scale), tag, to);
        hn::Store(InIntegers::Upper(sums, scale), tag, to + StripColumns() / 2);
      } else {
        hn::Store(sums, tag, to);
      }
    };
    ForTile<Arithmetic, kHeight, kVectorsOfB<Arithmetic>>(
        {run.inputs + g * run.depth, run.depth, 1}, b, run.depth, store);
  }
}

struct KeptRun {
  const float* terms;
  const int32_t* groups;
};

template <size_t... kSum, typename... Sum>
HWY_INLINE void AddToRow(std::index_sequence<kSum...> /*sums*/, std::span<const KeptRun> runs,
                         int64_t i, float* out, Sum... sums) {
  const Floats tag;
  const size_t lanes = hn::Lanes(tag);
  for (const KeptRun& run : runs) {
    const float* term = run.terms + run.groups[i] * StripColumns();
    ((sums = hn::Add(sums, hn::Load(tag, term + kSum * lanes))), ...);
  }
  (hn::Store(sums, tag, out + kSum * lanes), ...);
}

template <size_t... kSum>
HWY_NOINLINE void AddKept(std::index_sequence<kSum...> each_sum, std::span<const KeptRun> runs,
                          int64_t rows, bool accumulate, float* sums) {
  const Floats tag;
  for (int64_t i = 0; i < rows; ++i, sums += StripColumns()) {
    AddToRow(each_sum, runs, i, sums,
             (accumulate ? hn::Load(tag, sums + kSum * hn::Lanes(tag)) : hn::Zero(tag))...);
  }
}

template <typename Arithmetic>
HWY_INLINE void MultiplyStrip(const KeyedProduct& x, std::span<const Distinct> runs, int64_t row,
                              int64_t column) {
  const int64_t strip = StripColumns();
  const int64_t rows = std::min(kKeyedRows, x.m - row);
  const int64_t width = kVectorsOfB<Arithmetic> * LaneCount();
  const int64_t columns = std::min(width, x.n - column);
  thread_local AlignedFloats scratch;
  thread_local AlignedFloats edge;
  float* const sums = scratch.Take((kKeyedRows + kKeptTerms + 2 * kMostTileRows) * strip);
  float* const terms = sums + rows * strip;
  size_t next = 0;
  do {
    const bool accumulate = next > 0;
    KeptRun kept[kKeptRuns];
    size_t count = 0;
    for (int64_t used = 0;
         next < runs.size() && count < kKeptRuns && used + runs[next].count <= kKeptTerms;
         used += runs[next++].count) {
      const Distinct& run = runs[next];
      StridedMatrix b{x.b + run.first * x.n + column, x.n, 1};
      if (columns < width) {
        float* padded = edge.Take(run.depth * width);
        PackBlock(b, run.depth, columns, width, padded, width);
        b = {padded, width, 1};
      }
      MultiplyRun<Arithmetic>(run, b, terms + used * strip);
      kept[count++] = {terms + used * strip, run.groups};
    }
    AddKept(std::make_index_sequence<kStripVectors>(), {kept, count}, rows, accumulate, sums);
  } while (next < runs.size());
  for (int64_t i = 0; i < rows; ++i) {
    float* own = sums + i * strip;
    if constexpr (Arithmetic::kIntegers) {
      float* out = x.c + (row + i) * x.integers->columns;
      FinishIntegerRow(own, *x.integers, column, columns, x.epilogue, out);
      FinishIntegerRow(own + width, *x.integers, x.n + column, columns, x.epilogue, out);
    } else {
      FinishRow(own, column, columns, x.epilogue, x.c + (row + i) * x.n + column);
    }
  }
}

template <typename Arithmetic>
HWY_INLINE void MultiplyKeyed(const KeyedProduct& x) {
  const auto runs = std::ssize(x.runs);
  const int64_t blocks = BlockCount(x.m, kKeyedRows);
  thread_local AlignedFloats scratch;
  thread_local std::vector<Distinct> all_distinct;
  std::vector<Distinct>& distinct = all_distinct;
  distinct.clear();
  float* room = scratch.Take((x.m + blocks * kMostTileRows) * (x.k + runs));
  for (int64_t row = 0; row < x.m; row += kKeyedRows) {
    const int64_t most = std::min(kKeyedRows, x.m - row) + kMostTileRows;
    for (const ColumnRun& run : x.runs) {
      distinct.push_back({room, room + most * run.width, run.width, 0,
                          run.groups != nullptr ? run.groups + row : OwnGroups(), run.first});
      room += most * (run.width + 1);
    }
  }
  const int64_t run_floats = std::min(x.m, kKeyedRows) * x.k / std::max<int64_t>(runs, 1);
  ParallelBlocks(blocks * runs, RowsPerTask(run_floats), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / runs * kKeyedRows;
      TakeDistinct<Arithmetic>(x.a + row * x.k, x.k, std::min(kKeyedRows, x.m - row), distinct[i]);
    }
  });
  const int64_t width = kVectorsOfB<Arithmetic> * LaneCount();
  const int64_t strips = BlockCount(x.n, width);
  ParallelBlocks(blocks * strips, RowsPerTask(x.m * x.k), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t i = begin; i < end; ++i) {
      MultiplyStrip<Arithmetic>(x, std::span(distinct).subspan(i / strips * runs, runs),
                                i / strips * kKeyedRows, i % strips * width);
    }
  });
}

}  // namespace

void MultiplyKeyedFloats(const float* a, const KeyedColumns& keyed, const float* b, int64_t m,
                         int64_t n, int64_t k, float* c, Epilogue epilogue) {
  MultiplyKeyed<InFloats>({a, RunsOf(keyed, m, k), b, nullptr, m, n, k, c, epilogue});
}

void MultiplyKeyedIntegers(const float* a, int64_t m, const IntegerMatrix& b, const int32_t* groups,
                           float* c, Epilogue epilogue) {
  KeyedColumns keyed = b.fields;
  keyed.groups = groups;
  MultiplyKeyed<InIntegers>(
      {a, RunsOf(keyed, m, b.depth), b.words.data(), &b, m, b.width, b.depth, c, epilogue});
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(MultiplyKeyedFloats);
HWY_EXPORT(MultiplyKeyedIntegers);

void KeyedGemm(const float* a, const KeyedColumns& keyed, const float* b, int64_t m, int64_t n,
               int64_t k, float* c, Epilogue epilogue) {
  HWY_DYNAMIC_DISPATCH(MultiplyKeyedFloats)(a, keyed, b, m, n, k, c, epilogue);
}

void KeyedIntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, const int32_t* groups,
                      float* c, Epilogue epilogue) {
  HWY_DYNAMIC_DISPATCH(MultiplyKeyedIntegers)(a, m, b, groups, c, epilogue);
}

}  // namespace hedgerow::cpu
#endif
