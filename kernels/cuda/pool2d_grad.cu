#include "kernels/cuda/launch.h"
#include "kernels/cuda/pool2d_grad.h"

namespace hedgerow::gpu {
namespace {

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
