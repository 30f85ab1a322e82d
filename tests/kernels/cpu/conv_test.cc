#include "kernels/cpu/conv.h"

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

// {images, channels, filters, groups, {{input, size, stride, padding, dilation}, the same across}}
const math::Convolution kShapes[] = {
    {1, 1, 1, 1, {{1, 1}, {1, 1}}},
    {0, 2, 3, 1, {{3, 2}, {3, 2}}},
    {2, 1, 20, 1, {{14, 3}, {15, 3}}},  // more than one block of pixels
    {1, 21, 9, 1, {{5, 5}, {6, 5}}},    // and of taps
    {19, 2, 50, 1, {{3, 2}, {4, 2}}},   // and runs of unequal numbers of images
    {3, 27, 27, 1, {{3, 1}, {2, 1}}},
    {2, 6, 9, 3, {{7, 3, 2, 1, 1}, {9, 2, 3, 2, 3}}},
    {2, 17, 17, 17, {{4, 3, 1, 1}, {5, 3, 1, 0}}},
    {1, 2, 5, 1, {{2, 1, 3, 4}, {1, 3, 1, 1}}},  // windows that hold only padding
};

// Random operands, and the results of the definition.
class ConvCase {
 public:
  explicit ConvCase(const math::Convolution& shape)
      : shape_(shape),
        taps_(shape.channels / shape.groups * shape.window.area()),
        x_(RandomFloats(shape.images * shape.channels * shape.window.input_area(), 1)),
        filter_(RandomFloats(shape.filters * taps_, 2)),
        bias_(RandomFloats(shape.filters, 3)),
        out_grad_(RandomFloats(shape.images * shape.filters * shape.window.output_area(), 4)) {}

  // Out, the gradient of X and that of the filter, end to end.
  std::vector<float> Computed(cpu::Convolver& convolver) const {
    Guarded<float> x(x_);
    Guarded<float> filter(filter_);
    Guarded<float> bias(bias_);
    Guarded<float> out_grad(out_grad_);
    convolver.Prepare(shape_);
    std::vector<float> all;
    const auto append = [&](const std::vector<float>& like, FunctionRef<void(float*)> kernel) {
      for (const float value : Output(std::ssize(like), kernel)) all.push_back(value);
    };
    append(out_grad_,
           [&](float* to) { convolver.Forward(x.data(), filter.data(), bias.data(), to); });
    append(x_, [&](float* to) { convolver.InputGradient(filter.data(), out_grad.data(), to); });
    append(filter_, [&](float* to) { convolver.FilterGradient(x.data(), out_grad.data(), to); });
    return all;
  }

  std::vector<double> Expected() const {
    std::vector<double> all(out_grad_.size() + x_.size() + filter_.size());
    double* x_grad = all.data() + out_grad_.size();
    double* filter_grad = x_grad + x_.size();
    for (int64_t out = 0; out < std::ssize(out_grad_); ++out) {
      const int64_t filter = out / shape_.window.output_area() % shape_.filters;
      all[out] = bias_[filter];
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const int64_t in = InputOf(out, tap);
        if (in < 0) continue;
        all[out] += double{x_[in]} * filter_[filter * taps_ + tap];
        x_grad[in] += double{out_grad_[out]} * filter_[filter * taps_ + tap];
        filter_grad[filter * taps_ + tap] += double{out_grad_[out]} * x_[in];
      }
    }
    return all;
  }

 private:
  // The element of X that an element of Out multiplies by a tap, or -1 for padding.
  int64_t InputOf(int64_t out, int64_t tap) const {
    const auto& [y, x] = shape_.window;
    const int64_t row =
        out / x.output() % y.output() * y.stride + tap / x.size % y.size * y.dilation - y.padding;
    const int64_t column = out % x.output() * x.stride + tap % x.size * x.dilation - x.padding;
    if (row < 0 || row >= y.input || column < 0 || column >= x.input) return -1;
    const int64_t part = out / shape_.window.output_area() / (shape_.filters / shape_.groups);
    const int64_t plane = part * (shape_.channels / shape_.groups) + tap / shape_.window.area();
    return (plane * y.input + row) * x.input + column;
  }

  math::Convolution shape_;
  int64_t taps_;
  std::vector<float> x_;
  std::vector<float> filter_;
  std::vector<float> bias_;
  std::vector<float> out_grad_;
};

TEST(Conv, MatchesTheDefinition) {
  // One for all shapes, so that each finds what the last left in the scratch memory.
  cpu::Convolver convolver;
  for (const math::Convolution& shape : kShapes) {
    SCOPED_TRACE(&shape - kShapes);
    const ConvCase test(shape);
    const std::vector<double> expected = test.Expected();
    ForEachInstructionSet(
        [&] { EXPECT_TRUE(Close(test.Computed(convolver), expected, 1e-5, 10)); });
  }
}

TEST(Conv, KeepsANanWithinItsImage) {
  std::vector<float> x(8, 1);
  x[1] = kNan;
  const std::vector<float> filter = {1, 2, 3, 4};
  cpu::Convolver convolver;
  convolver.Prepare({2, 1, 1, 1, {{2, 2}, {2, 2}}});
  const std::vector<float> out =
      Output(2, [&](float* to) { convolver.Forward(x.data(), filter.data(), nullptr, to); });
  EXPECT_TRUE(Close(out, std::vector<double>{kNan, 10}, 0));
}

TEST(ConvThreads, GiveTheSameBits) {
  const ConvCase test({18, 6, 26, 2, {{13, 3, 1, 1}, {12, 2, 1, 1}}});
  cpu::Convolver convolver;
  ExpectSameBitsOnAnyThreads([&] { return test.Computed(convolver); });
}

}  // namespace
}  // namespace hedgerow::testing
