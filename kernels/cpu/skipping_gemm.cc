#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/cpu/integer_gemm.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/reduce.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/skipping_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/arithmetic-inl.h"
#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// Each multiply-add loads an element of b, so a block of b must lie in the first-level cache:
// [kDepth, kPanel] takes 25 KB. A panel's row is an odd number of lines, which spreads it evenly.
constexpr int64_t kLine = 16;
constexpr int64_t kPanelLines = 5;
constexpr int64_t kPanel = kPanelLines * kLine;
constexpr int64_t kDepth = 80;
constexpr int64_t kBlock = kDepth * kPanel;
constexpr int64_t kTaskRows = 64;
constexpr int64_t kTaskPanels = 7;

// The terms of [kTaskRows, kDepth] of a, for groups of kTogether rows: the columns in which any row
// of the group is not zero. Writing them runs up to a vector past the end.
template <int64_t kTogether>
struct Terms {
  static constexpr int64_t kGroups = kTaskRows / kTogether;
  float values[kTogether][kGroups * kDepth + kMaxLanes];
  int32_t offsets[kGroups * kDepth + kMaxLanes];  // of the rows of b, in their block
  int32_t ends[kGroups];
};

// b as blocks in the order of their use. Lines of columns are shared evenly among the panels, as
// a narrow one would wait for its few sums.
struct Blocks {
  Blocks(float* blocks, int64_t columns)
      : data(blocks),
        n(columns),
        lines(BlockCount(n, kLine)),
        panels(BlockCount(lines, kPanelLines)) {}

  float* data;
  int64_t n;
  int64_t lines;
  int64_t panels;

  int64_t FloatsFor(int64_t k) const { return BlockCount(k, kDepth) * panels * kBlock; }
  int64_t FirstLine(int64_t panel) const { return panel * lines / panels; }
  int64_t FirstColumn(int64_t panel) const { return FirstLine(panel) * kLine; }
  int64_t Columns(int64_t panel) const {
    return std::min(FirstColumn(panel + 1), n) - FirstColumn(panel);
  }
  float* At(int64_t p, int64_t panel) const {
    return data + (p / kDepth * panels + panel) * kBlock;
  }
};

// Moves the lanes that the mask selects to the front. Highway's Compress is slow before AVX-512,
// and its CompressStore is slow on some later processors.
template <typename Ints, typename Mask>
HWY_INLINE hn::Vec<Ints> LanesOf(Ints ints, Mask mask) {
  if constexpr (hn::MaxLanes(ints) > 8) {
    return hn::Compress(hn::Iota(ints, 0), mask);
  } else {
    uint64_t bits = 0;
    hn::StoreMaskBits(ints, mask, reinterpret_cast<uint8_t*>(&bits));
    return hn::Load(ints, kSetBits[bits].data());
  }
}

// A last group that is short repeats its row.
template <typename Arithmetic, int64_t kTogether>
HWY_INLINE void FindTerms(StridedMatrix a, int64_t rows, int64_t depth, Terms<kTogether>& found) {
  const Floats tag;
  const hn::RebindToSigned<Floats> ints;
  const int64_t lanes = LaneCount();
  HWY_ALIGN float copy[kTaskRows * kDepth];
  if (a.column_stride != 1 || depth % lanes != 0) {
    PackBlock(a, rows, depth, depth, copy, kDepth);
    a = {copy, kDepth, 1};
  }
  size_t count = 0;
  for (int64_t i = 0; i < rows; i += kTogether) {
    const float* first_row = a.data + i * a.row_stride;
    const float* last_row = a.data + std::min(i + kTogether - 1, rows - 1) * a.row_stride;
    for (int32_t p = 0; p < depth; p += static_cast<int32_t>(lanes)) {
      const Vector first = hn::LoadU(tag, first_row + p);
      const Vector last = kTogether == 2 ? hn::LoadU(tag, last_row + p) : first;
      const typename Arithmetic::Sums kind;
      const auto either = hn::BitCast(kind, hn::Or(first, last));
      const auto kept = hn::RebindMask(ints, hn::Not(hn::Eq(either, hn::Zero(kind))));
      const auto chosen = LanesOf(ints, kept);
      const auto lookup = hn::IndicesFromVec(tag, chosen);
      hn::StoreU(hn::TableLookupLanes(first, lookup), tag, found.values[0] + count);
      if constexpr (kTogether == 2) {
        hn::StoreU(hn::TableLookupLanes(last, lookup), tag, found.values[1] + count);
      }
      hn::StoreU(hn::Mul(hn::Add(chosen, hn::Set(ints, p)), hn::Set(ints, kPanel)), ints,
                 found.offsets + count);
      count += hn::CountTrue(ints, kept);
    }
    found.ends[i / kTogether] = static_cast<int32_t>(count);
  }
}

// Adds a group's terms [at, end) to its sums. They are a parameter pack, as Highway's vectors may
// be sizeless types: sum s is vector s % kVectors of row s / kVectors.
template <typename Arithmetic, size_t kVectors, int64_t kTogether, size_t... kSum, typename... Sum>
HWY_INLINE void AddTerms(std::index_sequence<kSum...> /*sums*/, const Terms<kTogether>& a,
                         int64_t at, int64_t end, const float* block, float* c, Sum... sums) {
  const Floats tag;
  const size_t lanes = hn::Lanes(tag);
  for (; at < end; ++at) {
    const float* row = block + a.offsets[at];
    ((sums = Arithmetic::AddProduct(hn::Set(tag, a.values[kSum / kVectors][at]),
                                    hn::Load(tag, row + kSum % kVectors * lanes), sums)),
     ...);
  }
  (hn::Store(hn::BitCast(tag, sums), tag, c + kSum / kVectors * kPanel + kSum % kVectors * lanes),
   ...);
}

// sums[rows, kPanel] (+)= a x block. Meanwhile the block after it is fetched.
template <typename Arithmetic, int64_t kTogether, size_t... kSum>
HWY_INLINE void MultiplyBlock(std::index_sequence<kSum...> each_sum, const Terms<kTogether>& a,
                              int64_t rows, const float* block, bool accumulate, float* sums) {
  const Floats tag;
  const size_t lanes = hn::Lanes(tag);
  constexpr size_t kVectors = sizeof...(kSum) / kTogether;
  constexpr int64_t kLinesAhead = BlockCount(kBlock / kLine, Terms<kTogether>::kGroups);
  auto next = reinterpret_cast<uintptr_t>(block + kBlock);
  const int64_t groups = BlockCount(rows, kTogether);
  for (int64_t i = 0, at = 0; i < groups; at = a.ends[i++], sums += kTogether * kPanel) {
    for (int64_t line = 0; line < kLinesAhead; ++line, next += kLine * sizeof(float))
      PrefetchFar(next);
    AddTerms<Arithmetic, kVectors>(
        each_sum, a, at, a.ends[i], block, sums,
        hn::BitCast(typename Arithmetic::Sums(),
                    accumulate
                        ? hn::Load(tag, sums + kSum / kVectors * kPanel + kSum % kVectors * lanes)
                        : hn::Zero(tag))...);
  }
}

template <typename Arithmetic, int64_t kLines = kPanelLines, int64_t kTogether>
HWY_NOINLINE void MultiplyLines(int64_t lines, const Terms<kTogether>& a, int64_t rows,
                                const float* block, bool accumulate, float* sums) {
  if constexpr (kLines > 1) {
    if (lines < kLines)
      return MultiplyLines<Arithmetic, kLines - 1>(lines, a, rows, block, accumulate, sums);
  }
  constexpr size_t kSums = kTogether * kLines * kLine / hn::MaxLanes(Floats());
  MultiplyBlock<Arithmetic>(std::make_index_sequence<kSums>(), a, rows, block, accumulate, sums);
}

// Returns whether all of b is finite.
HWY_INLINE bool Pack(StridedMatrix from, int64_t k, const Blocks& b) {
  std::atomic<bool> finite = true;
  ParallelBlocks(k, kDepth, [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t panel = 0; panel < b.panels; ++panel) {
      float* block = b.At(begin, panel);
      PackBlock(from.From(begin, b.FirstColumn(panel)), end - begin, b.Columns(panel), kPanel,
                block, kPanel);
      if (!AllFinite(block, (end - begin) * kPanel)) finite = false;
    }
  });
  return finite;
}

// A block of a lies in short runs, too far apart for the hardware to follow.
HWY_INLINE void PrefetchBlock(StridedMatrix a, int64_t rows, int64_t depth) {
  if (a.column_stride != 1) {
    a = a.Transposed();
    std::swap(rows, depth);
  }
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t p = 0; p < depth; p += kLine)
      PrefetchFar(reinterpret_cast<uintptr_t>(a.From(i, p).data));
  }
}

// The rows and the panels of c that one task computes.
struct Part {
  int64_t row;
  int64_t rows;
  int64_t panel;
  int64_t panels;
};

template <typename Task>
HWY_INLINE void ForEachPart(int64_t m, const Blocks& b, const Task& task) {
  // An even number of bands keeps two threads equally busy.
  const int64_t band = BlockCount(m, 2 * BlockCount(m, 2 * kTaskRows));
  const int64_t run = EvenBlock(b.panels, kTaskPanels);
  const int64_t runs = BlockCount(b.panels, run);
  ParallelFor(BlockCount(m, band) * runs, [&](int64_t i) HWY_ATTR {
    const int64_t row = i / runs * band;
    const int64_t panel = i % runs * run;
    task(Part{row, std::min(band, m - row), panel, std::min(run, b.panels - panel)});
  });
}

constexpr int64_t kPanelSums = kTaskRows * kPanel;

// Multiplies the part's own rows `a`, and returns [kTaskRows, kPanel] sums for each of its panels.
template <typename Arithmetic, int64_t kTogether>
HWY_NOINLINE float* SumPart(StridedMatrix a, int64_t k, const Blocks& b, Part part) {
  thread_local AlignedFloats scratch;
  float* const sums = scratch.Take(kTaskPanels * kPanelSums);
  Terms<kTogether> terms;
  for (int64_t p = 0; p < k; p += kDepth) {
    FindTerms<Arithmetic>(a.From(0, p), part.rows, std::min(kDepth, k - p), terms);
    if (const int64_t next = p + kDepth; next < k) {
      PrefetchBlock(a.From(0, next), part.rows, std::min(kDepth, k - next));
    }
    for (int64_t panel = part.panel; panel < part.panel + part.panels; ++panel) {
      MultiplyLines<Arithmetic>(b.FirstLine(panel + 1) - b.FirstLine(panel), terms, part.rows,
                                b.At(p, panel), p > 0, sums + (panel - part.panel) * kPanelSums);
    }
  }
  return sums;
}

HWY_INLINE void FinishPart(const Product& x, const Blocks& b, bool transposed, Part part,
                           float* sums) {
  for (int64_t panel = part.panel; panel < part.panel + part.panels; ++panel, sums += kPanelSums) {
    const int64_t column = b.FirstColumn(panel);
    const int64_t columns = b.Columns(panel);
    for (int64_t i = 0; i < part.rows; ++i) {
      float* own = sums + i * kPanel;
      FinishRow(own, column, columns, x.epilogue,
                transposed ? own : x.c + (part.row + i) * x.n + column);
    }
    if (!transposed) continue;
    Transpose(sums, kPanel, part.rows, columns, x.c + column * x.m + part.row, x.m);
    for (int64_t j = column; j < column + columns; ++j) {
      ApplyGate(x.epilogue, x.c, j * x.m + part.row, part.rows);
    }
  }
  const int64_t first = b.FirstColumn(part.panel);
  const int64_t count = std::min(b.FirstColumn(part.panel + part.panels), x.n) - first;
  for (int64_t i = part.row; !transposed && i < part.row + part.rows; ++i) {
    ApplyGate(x.epilogue, x.c, i * x.n + first, count);
  }
}

// Adds the sums of one run's words to a row's totals, whose upper halves are `half` further on.
HWY_INLINE void AddRun(const float* sums, int64_t words, float scale, bool accumulate,
                       float* totals, int64_t half) {
  const Floats tag;
  for (int64_t j = 0; j < words; j += LaneCount()) {
    const auto add = [&](Vector term, float* to) HWY_ATTR {
      hn::Store(accumulate ? hn::Add(hn::Load(tag, to), term) : term, tag, to);
    };
    const auto both = hn::BitCast(InIntegers::Sums(), hn::Load(tag, sums + j));
    add(InIntegers::Lower(both, scale), totals + j);
    add(InIntegers::Upper(both, scale), totals + half + j);
  }
}

HWY_INLINE void MultiplyWords(const float* a, const IntegerMatrix& matrix, Blocks b, Part part,
                              float* c, Epilogue epilogue) {
  static_assert(kLongestRun % kDepth == 0);
  const int64_t k = matrix.depth;
  const int64_t first = b.FirstColumn(part.panel);
  const int64_t half = b.FirstColumn(part.panel + part.panels) - first;
  // With a single run, each row is finished at once, and all can use the same totals.
  const int64_t totals_stride = k > kLongestRun ? 2 * half : 0;
  thread_local AlignedFloats scratch;
  float* const words = scratch.Take(kTaskRows * (kLongestRun + 2 * half));
  for (int64_t p = 0; p < k; p += kLongestRun) {
    const int64_t depth = std::min(kLongestRun, k - p);
    if (p > 0) b.data = b.At(kLongestRun, 0);
    float scales[kTaskRows];
    for (int64_t i = 0; i < part.rows; ++i) {
      scales[i] = RoundToWords(a + (part.row + i) * k + p, depth, words + i * depth);
    }
    const float* sums = SumPart<InIntegers, 1>({words, depth, 1}, depth, b, part);
    for (int64_t i = 0; i < part.rows; ++i) {
      float* totals = words + kTaskRows * kLongestRun + i * totals_stride;
      for (int64_t own = 0; own < part.panels; ++own) {
        AddRun(sums + own * kPanelSums + i * kPanel, b.Columns(part.panel + own), scales[i], p > 0,
               totals + b.FirstColumn(part.panel + own) - first, half);
      }
      if (p + depth < k) continue;
      float* row = c + (part.row + i) * matrix.columns;
      const int64_t columns = std::min(half, b.n - first);
      FinishIntegerRow(totals, matrix, first, columns, epilogue, row);
      FinishIntegerRow(totals + half, matrix, b.n + first, columns, epilogue, row);
    }
  }
}

}  // namespace

// Skips the zeros of a. If `transposed`, c is written as [n, m].
bool MultiplySkipping(const Product& x, bool transposed, bool in_pairs) {
  if constexpr (!kProductsAreTuned) return false;
  thread_local AlignedFloats scratch;
  Blocks b(nullptr, x.n);
  b.data = scratch.Take(b.FloatsFor(x.k));
  if (!Pack(x.b, x.k, b)) return false;
  auto sum = &SumPart<InFloats, 1>;
  // Narrower vectors have too few registers for two rows.
  if constexpr (hn::MaxLanes(Floats()) == kLine) {
    if (in_pairs) sum = &SumPart<InFloats, 2>;
  }
  ForEachPart(x.m, b, [&](Part part) HWY_ATTR {
    FinishPart(x, b, transposed, part, sum(x.a.From(part.row, 0), x.k, b, part));
  });
  return true;
}

float* PackWords(const float* words, int64_t k, int64_t n, AlignedFloats& storage) {
  Blocks b(nullptr, n);
  b.data = storage.Take(b.FloatsFor(k));
  Pack({words, n, 1}, k, b);
  return b.data;
}

void MultiplySkippingWords(const float* a, int64_t m, const IntegerMatrix& matrix, float* c,
                           Epilogue epilogue) {
  if constexpr (!kProductsAreTuned) return;
  const Blocks b(matrix.blocks, matrix.width);
  ForEachPart(m, b, [&](Part part) HWY_ATTR { MultiplyWords(a, matrix, b, part, c, epilogue); });
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(MultiplySkipping);
HWY_EXPORT(PackWords);
HWY_EXPORT(MultiplySkippingWords);

float* PackForSkipping(const float* words, int64_t k, int64_t n, AlignedFloats& storage) {
  return HWY_DYNAMIC_DISPATCH(PackWords)(words, k, n, storage);
}

void SkippingIntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, float* c,
                         Epilogue epilogue) {
  HWY_DYNAMIC_DISPATCH(MultiplySkippingWords)(a, m, b, c, epilogue);
}

namespace {

// Estimates, from a sample, the share of a's columns in which a row or a pair of rows is not zero.
double SampleDensity(const Product& x, bool in_pairs) {
  constexpr int64_t kPlaces = 23;
  constexpr int64_t kRun = 16;
  constexpr int64_t kShuffle = 7;
  int64_t needed = 0;
  for (int64_t place = 0; place < kPlaces; ++place) {
    const StridedMatrix a = x.a.From((x.m - 1) * place / kPlaces,
                                     (x.k - kRun) * (place * kShuffle % kPlaces) / kPlaces);
    for (int64_t p = 0; p < kRun; ++p) {
      needed += static_cast<int>(*a.From(0, p).data != 0) |
                static_cast<int>(*a.From(in_pairs ? 1 : 0, p).data != 0);
    }
  }
  return static_cast<double>(needed) / (kPlaces * kRun);
}

// An estimate of the time that skipping the zeros of a would take, as a share of the dense
// product's.
double ShareOfTime(const Product& x, bool in_pairs) {
  const double term = in_pairs ? 1.0 : 1.45;
  constexpr double kFindingColumns = 20;
  constexpr double kPackingRows = 12;
  // A row's terms follow each other, so a panel narrower than this takes no less time.
  constexpr int64_t kBusyColumns = 64;
  const auto n = static_cast<double>(x.n);
  const double fixed = kFindingColumns / n + kPackingRows / static_cast<double>(x.m);
  if (fixed >= 1) return fixed;
  const auto busy = static_cast<double>(std::max(x.n, kBusyColumns));
  return fixed + term * SampleDensity(x, in_pairs) * busy / n;
}

}  // namespace

// Zen 5 multiplies two whole lines in the time that it loads one. Zen 4 does not, and others have
// not been measured.
bool PrefersPairsOfRows() {
#if HWY_ARCH_X86
  return __builtin_cpu_is("amd") && !__builtin_cpu_is("amdfam19h") &&
         __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

bool TrySkippingGemm(const Product& x, bool in_pairs) {
  constexpr int64_t kLeastDepth = 32;
  if (x.k < kLeastDepth) return false;
  const Product mirrored{x.b.Transposed(), x.a.Transposed(), x.n, x.m, x.k, x.c, x.epilogue};
  const double direct_share = ShareOfTime(x, in_pairs);
  const double mirrored_share =
      x.epilogue.bias == nullptr && !x.epilogue.relu ? ShareOfTime(mirrored, in_pairs) : 1;
  if (std::min(direct_share, mirrored_share) >= 1) return false;
  const bool mirrors = mirrored_share < direct_share;
  return HWY_DYNAMIC_DISPATCH(MultiplySkipping)(mirrors ? mirrored : x, mirrors, in_pairs);
}

}  // namespace hedgerow::cpu
#endif
