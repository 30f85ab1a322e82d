#include "kernels/cpu/conv.h"

#include <algorithm>

#include "kernels/cpu/indexed_product.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/transpose.h"

namespace hedgerow::cpu {
namespace {

// The output pixels whose channels are transposed at a time, while they are in cache.
constexpr int64_t kPixelBlock = 128;
// The filter gradient is cut by taps, and then by images until there are about this many tasks.
constexpr int64_t kTapBlock = 512;
constexpr int64_t kGradientTasks = 16;

int64_t CountBlocks(int64_t count, int64_t size) { return (count + size - 1) / size; }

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
  const int64_t blocks = CountBlocks(pixels, kPixelBlock);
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
  const int64_t blocks = CountBlocks(taps, kTapBlock);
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
