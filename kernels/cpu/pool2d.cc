#include "kernels/cpu/pool2d.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

namespace hedgerow::cpu {
namespace {

// The maximum of 2 x 2 windows that do not overlap, the commonest pooling, is taken four windows
// at a time. Returns how many windows of each row that covers.
int64_t QuadColumns(const math::Pooling& pooling) {
  const auto halves = [](const math::WindowAxis& axis) {
    return axis.size == 2 && axis.stride == 2 && axis.padding == 0;
  };
  const bool applies =
      pooling.kind == math::PoolKind::kMax && halves(pooling.window.y) && halves(pooling.window.x);
  return applies ? pooling.window.x.output() / 4 * 4 : 0;
}

using QuadMask = decltype(math::IsNewMaximum(FloatQuad(), FloatQuad()));

// The maxima of four pairs, and where that is the pair's second element.
struct PairMaxima {
  PairMaxima(FloatQuad a, FloatQuad b) : second(math::IsNewMaximum(b, a)), values(second ? b : a) {}
  explicit PairMaxima(const float* pairs)
      : PairMaxima(Evens(LoadQuad(pairs), LoadQuad(pairs + 4)),
                   Odds(LoadQuad(pairs), LoadQuad(pairs + 4))) {}

  // Gives each gradient to the maximum of its pair, and 0 to the other element.
  void Route(FloatQuad gradients, float* pairs) const {
    const FloatQuad evens = second ? FloatQuad() : gradients;
    const FloatQuad odds = second ? gradients : FloatQuad();
    StoreQuad(ZipLow(evens, odds), pairs);
    StoreQuad(ZipHigh(evens, odds), pairs + 4);
  }

  QuadMask second;
  FloatQuad values;
};

void PoolQuads(const float* x, int64_t width, int64_t count, float* out) {
  for (int64_t i = 0; i < count; i += 4) {
    const PairMaxima top(x + 2 * i);
    const PairMaxima bottom(x + width + 2 * i);
    StoreQuad(PairMaxima(top.values, bottom.values).values, out + i);
  }
}

void RouteQuads(const float* x, int64_t width, int64_t count, const float* out_grad,
                float* x_grad) {
  for (int64_t i = 0; i < count; i += 4) {
    const PairMaxima top(x + 2 * i);
    const PairMaxima bottom(x + width + 2 * i);
    const QuadMask below = math::IsNewMaximum(bottom.values, top.values);
    const FloatQuad gradients = LoadQuad(out_grad + i);
    top.Route(below ? FloatQuad() : gradients, x_grad + 2 * i);
    bottom.Route(below ? gradients : FloatQuad(), x_grad + width + 2 * i);
  }
}

void AddWindowGradient(const math::Pooling& pooling, const float* plane, int64_t row,
                       int64_t column, float gradient, float* plane_grad) {
  const math::Window& window = pooling.window;
  if (pooling.kind == math::PoolKind::kMax) {
    plane_grad[math::WindowArgMax(window, plane, row, column)] += gradient;
    return;
  }
  const float share = gradient / math::MeanDivisor(pooling, row, column);
  for (int64_t y = window.y.Begin(row); y < window.y.End(row); ++y) {
    for (int64_t x = window.x.Begin(column); x < window.x.End(column); ++x) {
      plane_grad[y * window.x.input + x] += share;
    }
  }
}

}  // namespace

void Pool2d(const math::Pooling& pooling, const float* x, float* out) {
  const int64_t area = pooling.window.input_area();
  const int64_t width = pooling.window.x.input;
  const int64_t rows = pooling.window.y.output();
  const int64_t columns = pooling.window.x.output();
  const int64_t quads = QuadColumns(pooling);
  ParallelBlocks(pooling.planes, RowsPerTask(area), [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const float* plane = x + i * area;
      for (int64_t row = 0; row < rows; ++row) {
        float* to = out + (i * rows + row) * columns;
        if (quads > 0) PoolQuads(plane + 2 * row * width, width, quads, to);
        for (int64_t column = quads; column < columns; ++column) {
          to[column] = math::PoolWindow(pooling, plane, row, column);
        }
      }
    }
  });
}

void Pool2dGrad(const math::Pooling& pooling, const float* x, const float* out_grad,
                float* x_grad) {
  const int64_t area = pooling.window.input_area();
  const int64_t width = pooling.window.x.input;
  const int64_t rows = pooling.window.y.output();
  const int64_t columns = pooling.window.x.output();
  const int64_t quads = QuadColumns(pooling);
  const bool quads_write_all = 4 * rows * quads == area;
  ParallelBlocks(pooling.planes, RowsPerTask(area), [=](int64_t begin, int64_t end) {
    if (!quads_write_all) std::fill(x_grad + begin * area, x_grad + end * area, 0.0F);
    for (int64_t i = begin; i < end; ++i) {
      for (int64_t row = 0; row < rows; ++row) {
        const float* from = out_grad + (i * rows + row) * columns;
        const int64_t top = i * area + 2 * row * width;
        if (quads > 0) RouteQuads(x + top, width, quads, from, x_grad + top);
        for (int64_t column = quads; column < columns; ++column) {
          AddWindowGradient(pooling, x + i * area, row, column, from[column], x_grad + i * area);
        }
      }
    }
  });
}

}  // namespace hedgerow::cpu
