#include "kernels/cpu/conv.h"

#include <algorithm>
#include <span>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/conv.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
// A matrix product whose left operand is read in place through tables of offsets, so that a
// convolution need not copy out its windows.
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The innermost loop holds four rows of three vectors in 12 of AVX2's 16 registers.
constexpr int64_t kTileRows = 4;
// This many rows of a strip of b stay in the first-level cache while every row of a uses them.
constexpr int64_t kStepsAtOnce = 128;

// Highway's vectors may be sizeless types, which cannot be members. So a row of a tile is three
// variables, of which the first kVectors are in use.
template <int kVectors>
HWY_INLINE void LoadVectors(const float* from, Vector& first, Vector& second, Vector& third) {
  first = hn::LoadU(Floats(), from);
  second = kVectors > 1 ? hn::LoadU(Floats(), from + LaneCount()) : first;
  third = kVectors > 2 ? hn::LoadU(Floats(), from + 2 * LaneCount()) : first;
}

template <int kVectors>
HWY_INLINE void StoreVectors(Vector first, Vector second, Vector third, float* to) {
  hn::StoreU(first, Floats(), to);
  if (kVectors > 1) hn::StoreU(second, Floats(), to + LaneCount());
  if (kVectors > 2) hn::StoreU(third, Floats(), to + 2 * LaneCount());
}

template <int kVectors>
HWY_NOINLINE void AddStrip(IndexedRows<const float> a, std::span<const int64_t> steps,
                           const float* b, int64_t rows, int64_t width, IndexedRows<float> c) {
  for (int64_t i = 0; i < rows; i += kTileRows) {
    // A tile that runs past the last row repeats it, and stores the same results again.
#define HEDGEROW_EACH_ROW(step) step(0) step(1) step(2) step(3)
#define HEDGEROW_START(r)                              \
  const float* in##r = a[std::min(i + (r), rows - 1)]; \
  float* out##r = c[std::min(i + (r), rows - 1)];      \
  Vector first##r, second##r, third##r;                \
  LoadVectors<kVectors>(out##r, first##r, second##r, third##r);
#define HEDGEROW_ADD(r)                                    \
  const Vector factor##r = hn::Set(Floats(), in##r[step]); \
  first##r = hn::MulAdd(factor##r, first, first##r);       \
  second##r = hn::MulAdd(factor##r, second, second##r);    \
  third##r = hn::MulAdd(factor##r, third, third##r);
#define HEDGEROW_STORE(r) StoreVectors<kVectors>(first##r, second##r, third##r, out##r);
    HEDGEROW_EACH_ROW(HEDGEROW_START)
    const float* b_row = b;
#pragma GCC unroll 2
    for (const int64_t step : steps) {
      Vector first, second, third;
      LoadVectors<kVectors>(b_row, first, second, third);
      b_row += width;
      HEDGEROW_EACH_ROW(HEDGEROW_ADD)
    }
    HEDGEROW_EACH_ROW(HEDGEROW_STORE)
#undef HEDGEROW_STORE
#undef HEDGEROW_ADD
#undef HEDGEROW_START
#undef HEDGEROW_EACH_ROW
  }
}

}  // namespace

int64_t RoundToVectors(int64_t columns) {
  return (columns + LaneCount() - 1) / LaneCount() * LaneCount();
}

void AddStrips(IndexedRows<const float> a, std::span<const int64_t> steps, const float* b,
               int64_t rows, int64_t width, IndexedRows<float> c) {
  for (int64_t column = 0; column < width;) {
    // A strip of one vector has too few sums to keep the multipliers busy, so four are cut 2 + 2.
    const int64_t left = (width - column) / LaneCount();
    const int64_t vectors = left == 4 ? 2 : std::min<int64_t>(left, 3);
    const auto add = vectors == 3 ? AddStrip<3> : vectors == 2 ? AddStrip<2> : AddStrip<1>;
    for (int64_t p = 0; p < std::ssize(steps); p += kStepsAtOnce) {
      add(a, steps.subspan(p, std::min(kStepsAtOnce, std::ssize(steps) - p)),
          b + p * width + column, rows, width, {c.data + column, c.offsets, c.stride});
    }
    column += vectors * LaneCount();
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(RoundToVectors);
HWY_EXPORT(AddStrips);

namespace {

// `columns`, rounded up to whole vectors.
int64_t VectorWidth(int64_t columns) { return HWY_DYNAMIC_DISPATCH(RoundToVectors)(columns); }

// c[i][j] += the sum, in order of p, of a[i][steps[p]] b[p x width + j], for i < rows and
// j < width, on one thread. `width` is a VectorWidth, and the rows of c do not overlap. Columns do
// not mix, so those that only fill a vector may hold anything.
void AddIndexedProduct(IndexedRows<const float> a, std::span<const int64_t> steps, const float* b,
                       int64_t rows, int64_t width, IndexedRows<float> c) {
  HWY_DYNAMIC_DISPATCH(AddStrips)(a, steps, b, rows, width, c);
}

// The output pixels whose channels are transposed at a time, while they are in cache.
constexpr int64_t kPixelBlock = 128;
// The filter gradient is cut by taps, and then by images until there are about this many tasks.
constexpr int64_t kTapBlock = 512;
constexpr int64_t kGradientTasks = 16;

// How many items of so many multiply-adds make a task.
int64_t ItemsPerTask(int64_t work) { return RowsPerTask(work / 16); }

// The memory is valid until this thread's next call, so the caller must start no parallel work
// meanwhile.
float* ThreadScratch(int64_t floats) {
  thread_local AlignedFloats scratch;
  return scratch.Take(floats);
}

}  // namespace

void Convolver::Prepare(const math::Convolution& shape) {
  shape_ = shape;
  channels_ = shape.channels / shape.groups;
  filters_ = shape.filters / shape.groups;
  const auto& [y, x] = shape.window;
  pixels_.clear();
  for (int64_t row = 0; row < y.output(); ++row) {
    for (int64_t column = 0; column < x.output(); ++column) {
      pixels_.push_back(row * y.stride * x.padded() + column * x.stride);
    }
  }
  taps_.clear();
  for (int64_t channel = 0; channel < channels_; ++channel) {
    for (int64_t row = 0; row < y.size; ++row) {
      const int64_t start = (channel * y.padded() + row * y.dilation) * x.padded();
      for (int64_t column = 0; column < x.size; ++column) {
        taps_.push_back(start + column * x.dilation);
      }
    }
  }
  planes_.clear();
  for (int64_t i = 0; i < filters_; ++i) planes_.push_back(i * std::ssize(pixels_));
}

const float* Convolver::Pad(const float* x) {
  const math::Window& window = shape_.window;
  const int64_t area = window.padded_area();
  if (area == window.input_area()) return x;
  const int64_t planes = shape_.images * shape_.channels;
  float* padded = padded_.Take(planes * area);
  ParallelBlocks(planes, RowsPerTask(area), [&](int64_t begin, int64_t end) {
    std::fill(padded + begin * area, padded + end * area, 0.0F);
    for (int64_t plane = begin; plane < end; ++plane) {
      float* corner =
          padded + plane * area + window.y.padding * window.x.padded() + window.x.padding;
      for (int64_t row = 0; row < window.y.input; ++row) {
        std::copy_n(x + (plane * window.y.input + row) * window.x.input, window.x.input,
                    corner + row * window.x.padded());
      }
    }
  });
  return padded;
}

// out[pixel][filter] = bias[filter] + the sum over taps of x[pixel + tap] filter[tap][filter]
void Convolver::Forward(const float* x, const float* filter, const float* bias, float* out) {
  const int64_t taps = std::ssize(taps_);
  const int64_t pixels = std::ssize(pixels_);
  const int64_t width = VectorWidth(filters_);
  // For each group: a row for each tap, and then the bias.
  const int64_t group_floats = (taps + 1) * width;
  float* weights = weights_.Take(shape_.groups * group_floats);
  for (int64_t group = 0; group < shape_.groups; ++group) {
    float* rows = weights + group * group_floats;
    Transpose(filter + group * filters_ * taps, taps, filters_, taps, rows, width);
    std::fill_n(rows + taps * width, width, 0.0F);
    if (bias != nullptr) std::copy_n(bias + group * filters_, filters_, rows + taps * width);
  }

  const float* padded = Pad(x);
  const int64_t blocks = BlockCount(pixels, kPixelBlock);
  const int64_t grain = ItemsPerTask(std::min(pixels, kPixelBlock) * taps * width);
  ParallelBlocks(shape_.images * shape_.groups * blocks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t part = item / blocks;  // a group of an image
      const int64_t first = item % blocks * kPixelBlock;
      const int64_t count = std::min(kPixelBlock, pixels - first);
      const float* rows = weights + part % shape_.groups * group_floats;
      const float* image = padded + part * channels_ * shape_.window.padded_area();
      float* sums = ThreadScratch(count * width);
      // Doubling makes a few long copies of the bias, and not many short ones.
      std::copy_n(rows + taps * width, width, sums);
      for (int64_t done = 1; done < count; done *= 2) {
        std::copy_n(sums, std::min(done, count - done) * width, sums + done * width);
      }
      AddIndexedProduct({image, &pixels_[first], 1}, taps_, rows, count, width,
                        {sums, nullptr, width});
      Transpose(sums, width, count, filters_, out + part * filters_ * pixels + first, pixels);
    }
  });
}

// For each place in the window,
// x_grad[pixel + place][channel] += the sum over filters of out_grad[pixel][filter] filter[...]
void Convolver::InputGradient(const float* filter, const float* out_grad, float* x_grad) {
  const math::Window& window = shape_.window;
  const int64_t places = window.area();
  const int64_t pixels = std::ssize(pixels_);
  const int64_t width = VectorWidth(channels_);
  // [place][filter][channel]
  const int64_t place_floats = shape_.filters * width;
  float* weights = weights_.Take(places * place_floats);
  for (int64_t i = 0; i < shape_.filters; ++i) {
    Transpose(filter + i * channels_ * places, places, channels_, places, weights + i * width,
              place_floats);
  }

  const int64_t grain = ItemsPerTask(pixels * filters_ * width);
  ParallelBlocks(shape_.images * shape_.groups, grain, [&](int64_t begin, int64_t end) {
    float* sums = ThreadScratch(window.padded_area() * width);
    for (int64_t part = begin; part < end; ++part) {
      std::fill_n(sums, window.padded_area() * width, 0.0F);
      const float* group = weights + part % shape_.groups * filters_ * width;
      for (int64_t first = 0; first < pixels; first += kPixelBlock) {
        for (int64_t place = 0; place < places; ++place) {
          AddIndexedProduct({out_grad + part * filters_ * pixels + first, nullptr, 1}, planes_,
                            group + place * place_floats, std::min(kPixelBlock, pixels - first),
                            width, {sums + taps_[place] * width, &pixels_[first], width});
        }
      }
      for (int64_t row = 0; row < window.y.input; ++row) {
        const int64_t start = (row + window.y.padding) * window.x.padded() + window.x.padding;
        Transpose(sums + start * width, width, window.x.input, channels_,
                  x_grad + part * channels_ * window.input_area() + row * window.x.input,
                  window.input_area());
      }
    }
  });
}

// sums[tap][filter] += the sum over pixels of x[tap + pixel] out_grad[pixel][filter]
void Convolver::AddToFilterSums(const float* image, const float* out_grad, int64_t begin,
                                int64_t end, float* sums) const {
  const int64_t pixels = std::ssize(pixels_);
  const int64_t width = VectorWidth(filters_);
  for (int64_t first = 0; first < pixels; first += kPixelBlock) {
    const int64_t count = std::min(kPixelBlock, pixels - first);
    float* rows = ThreadScratch(count * width);
    Transpose(out_grad + first, pixels, filters_, count, rows, width);
    AddIndexedProduct({image, &taps_[begin], 1}, std::span(pixels_).subspan(first, count), rows,
                      end - begin, width, {sums + begin * width, nullptr, width});
  }
}

void Convolver::FilterGradient(const float* x, const float* out_grad, float* filter_grad) {
  const int64_t taps = std::ssize(taps_);
  const int64_t groups = shape_.groups;
  const int64_t width = VectorWidth(filters_);
  const int64_t blocks = BlockCount(taps, kTapBlock);
  // Each run of images has sums of its own: [run][group][tap][filter].
  const int64_t runs =
      std::max<int64_t>(1, std::min(kGradientTasks / (groups * blocks), shape_.images));
  const int64_t run_floats = groups * taps * width;
  float* all_sums = weights_.Take(runs * run_floats);
  const float* padded = Pad(x);
  ParallelFor(runs * groups * blocks, [&](int64_t task) {
    const int64_t run = task / blocks / groups;
    const int64_t group = task / blocks % groups;
    const int64_t begin = task % blocks * kTapBlock;
    const int64_t end = std::min(taps, begin + kTapBlock);
    float* sums = all_sums + run * run_floats + group * taps * width;
    std::fill(sums + begin * width, sums + end * width, 0.0F);
    for (int64_t i = shape_.images * run / runs; i < shape_.images * (run + 1) / runs; ++i) {
      const int64_t part = i * groups + group;
      AddToFilterSums(padded + part * channels_ * shape_.window.padded_area(),
                      out_grad + part * filters_ * std::ssize(pixels_), begin, end, sums);
    }
  });

  for (int64_t group = 0; group < groups; ++group) {
    ParallelBlocks(taps, 4 * RowsPerTask(2 * runs * width), [&](int64_t begin, int64_t end) {
      float* total = all_sums + (group * taps + begin) * width;
      for (int64_t run = 1; run < runs; ++run) {
        const float* more = total + run * run_floats;
        for (int64_t i = 0; i < (end - begin) * width; ++i) total[i] += more[i];
      }
      Transpose(total, width, end - begin, filters_, filter_grad + group * filters_ * taps + begin,
                taps);
    });
  }
}

}  // namespace hedgerow::cpu
#endif
