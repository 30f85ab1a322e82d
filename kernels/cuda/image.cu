#include "kernels/cuda/image.h"

#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

int64_t WindowCount(const math::Convolution& shape) {
  return shape.filters * (shape.channels / shape.groups);
}

// The same convolution, with filters that have zeros in their gaps.
math::Convolution WithoutDilation(math::Convolution shape) {
  for (math::WindowAxis* axis : {&shape.window.y, &shape.window.x}) {
    axis->size = axis->reach();
    axis->dilation = 1;
  }
  return shape;
}

// Where a weight of the filters lies once they are spread.
HEDGEROW_DEVICE int64_t SpreadAt(const math::Window& window, int64_t index, int64_t tap) {
  const int64_t row = index * window.y.reach() + tap / window.x.size * window.y.dilation;
  return row * window.x.reach() + tap % window.x.size * window.x.dilation;
}

// The positions [begin, end) at which the window covers an element.
struct Covering {
  int64_t begin;
  int64_t end;
};

HEDGEROW_DEVICE Covering CoveringOf(const math::WindowAxis& axis, int64_t element) {
  const int64_t padded = element + axis.padding;
  const int64_t end = padded / axis.stride + 1;
  return {padded < axis.size ? 0 : (padded - axis.size) / axis.stride + 1,
          end < axis.output() ? end : axis.output()};
}

}  // namespace

void Convolver::Forward(const math::Convolution& shape, const float* x, const float* filter,
                        const float* bias, float* out) {
  if (shape.images == 0) return;
  Convolve(shape, x, filter, out);
  if (bias == nullptr) return;
  const int64_t dims[] = {shape.images, shape.filters, shape.window.output_area()};
  const int64_t bias_dims[] = {shape.filters, 1};
  gpu::Binary(cpu::BinaryOp::kAdd, out, dims, bias, bias_dims, out, dims);
}

void Convolver::InputGradient(const math::Convolution& shape, const float* filter,
                              const float* out_grad, float* x_grad) {
  if (shape.images == 0) return;
  const math::Convolution plain = WithoutDilation(shape);
  const math::Window window = shape.window;
  if (plain.window.area() == window.area()) {
    return ConvolveInputGrad(plain, filter, out_grad, x_grad);
  }
  const int64_t size = WindowCount(shape) * plain.window.area();
  float* spread = spread_.Reserve(size);
  FillFloats(0, size, spread);
  Launch(
      {WindowCount(shape)}, window.area(), HEDGEROW_BODY(int64_t index, int64_t tap) {
        spread[SpreadAt(window, index, tap)] = filter[index * window.area() + tap];
      });
  ConvolveInputGrad(plain, spread, out_grad, x_grad);
}

void Convolver::FilterGradient(const math::Convolution& shape, const float* x,
                               const float* out_grad, float* filter_grad) {
  const math::Convolution plain = WithoutDilation(shape);
  const math::Window window = shape.window;
  if (shape.images == 0) return FillFloats(0, WindowCount(shape) * window.area(), filter_grad);
  if (plain.window.area() == window.area()) {
    return ConvolveFilterGrad(plain, x, out_grad, filter_grad);
  }
  float* spread = spread_.Reserve(WindowCount(shape) * plain.window.area());
  ConvolveFilterGrad(plain, x, out_grad, spread);
  Launch(
      {WindowCount(shape)}, window.area(), HEDGEROW_BODY(int64_t index, int64_t tap) {
        filter_grad[index * window.area() + tap] = spread[SpreadAt(window, index, tap)];
      });
}

// Each element gathers from its windows, so no two threads write to one place.
void Pool2dGrad(const math::Pooling& pooling, const float* x, const float* out_grad,
                float* x_grad) {
  Launch(
      {pooling.planes}, pooling.window.input_area(), HEDGEROW_BODY(int64_t plane, int64_t at) {
        const math::Window& window = pooling.window;
        const float* image = x + plane * window.input_area();
        const float* gradients = out_grad + plane * window.output_area();
        const Covering rows = CoveringOf(window.y, at / window.x.input);
        const Covering columns = CoveringOf(window.x, at % window.x.input);
        float sum = 0;
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          for (int64_t column = columns.begin; column < columns.end; ++column) {
            const float gradient = gradients[row * window.x.output() + column];
            if (pooling.kind != math::PoolKind::kMax) {
              sum += gradient / math::MeanDivisor(pooling, row, column);
            } else if (math::WindowArgMax(window, image, row, column) == at) {
              sum += gradient;
            }
          }
        }
        x_grad[plane * window.input_area() + at] = sum;
      });
}

}  // namespace hedgerow::gpu
