#include <gmock/gmock.h>

#include <cmath>

#include "tests/gpu/tensor_parity.h"

namespace hedgerow::testing {
namespace {

using ImageOps = GpuTest;
using TwoAxes = std::vector<int64_t>;

TEST_F(ImageOps, ConvolveAsTheCpuDoes) {
  const int64_t images = IsSimulated() ? 2 : 64;
  const auto check = [](const Shape& x, const Shape& filter, const Attributes& attrs) {
    const Call forward{
        "conv2d", {RandomFloats(x), RandomFloats(filter), RandomFloats({filter[0]})}, attrs};
    ExpectCallParity(forward, 1e-4);
    const LoDTensor out_grad = RandomFloats(Outputs(forward)[0].shape());
    ExpectCallParity({"conv2d_grad", {forward.inputs[0], forward.inputs[1], out_grad}, attrs, 3},
                     1e-3);
  };
  check({images, 1, 28, 28}, {20, 1, 5, 5}, {});
  check({images, 20, 12, 12}, {50, 20, 5, 5}, {});
  check({0, 2, 4, 4}, {3, 2, 2, 2}, {{"dilation", 2}});
  check({3, 4, 9, 11}, {6, 2, 3, 2},
        {{"groups", 2},
         {"stride", TwoAxes{2, 1}},
         {"padding", TwoAxes{1, 2}},
         {"dilation", TwoAxes{2, 3}}});
}

TEST_F(ImageOps, GiveTheGradientToTheFirstOfEqualMaxima) {
  LoDTensor x = RandomFloats({3, 2, 7, 9});
  std::for_each_n(x.data(), x.size(), [](float& value) { value = std::round(value); });
  for (const char* pool : {"max", "mean"}) {
    for (const int stride : {1, 2, 4}) {
      const Attributes attrs{
          {"pool", pool}, {"size", TwoAxes{3, 2}}, {"stride", stride}, {"padding", 1}};
      ExpectCallParity({"pool2d", {x}, attrs});
      const LoDTensor out_grad = RandomFloats(Outputs({"pool2d", {x}, attrs})[0].shape());
      ExpectCallParity({"pool2d_grad", {x, out_grad}, attrs});
    }
  }
}

TEST_F(ImageOps, PoolMorePlanesThanOneCallOfCudnnTakes) {
  const LoDTensor x = RandomFloats({IsSimulated() ? 2 : 1400, 50, 2, 4});
  ExpectCallParity({"pool2d", {x}, {{"size", TwoAxes{2, 2}}}});
}

TEST_F(ImageOps, StayExactForLargeLogits) {
  const LoDTensor logits = Floats({2, 3}, {1000, -1000, 999, -INFINITY, 3, 4});
  ExpectCallParity({"softmax", {logits}});
  const Attributes each{{"reduction", "none"}};
  ExpectCallParity({"softmax_cross_entropy", {logits, Ints({2}, {1, 2})}, each});
  ExpectCallParity(
      {"softmax_cross_entropy_grad", {logits, Floats({2}, {2, 1}), Floats({2, 1})}, each});
}

TEST_F(ImageOps, NameTheFirstLabelThatIsNoClass) {
  const LoDTensor logits = Floats({4, 3});
  ExpectSameError({"softmax_cross_entropy", {logits, Floats({4}, {0, 1.5, 7, NAN})}}, "label 1.5");
  const LoDTensor labels = Ints({4}, {0, 2, -(int64_t{1} << 40), 3});
  ExpectSameError({"softmax_cross_entropy", {logits, labels}}, "example 3");
  ExpectSameError({"softmax_cross_entropy_grad", {logits, labels, Floats({})}}, "example 3");
}

TEST_F(ImageOps, DropTheSameElements) {
  ExpectCallParity({"dropout", {RandomFloats({33, 31})}, {{"rate", 0.3}}}, 0);
  ExpectCallParity({"dropout", {RandomFloats({5})}, {{"rate", 0.0}}}, 0);
}

}  // namespace
}  // namespace hedgerow::testing
