// The sizes and values that the small cases of every_operator_test.cc do not reach.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/cuda/losses.h"
#include "tests/gpu/tensor_parity.h"

namespace hedgerow::testing {
namespace {

using Extents = std::vector<int64_t>;

class DenseOps : public GpuTest {
 protected:
  static int64_t Batch() { return IsSimulated() ? 171 : 16384; }

  static LoDTensor Extremes(const Shape& shape) {
    return Floats(shape, {NAN, INFINITY, -INFINITY, 0, -0.0F, 200, -200, 1, -1});
  }
};

TEST_F(DenseOps, TreatExtremeValuesAsTheCpuDoes) {
  for (const std::string type :
       {"relu", "sigmoid", "tanh", "exp", "log", "sqrt", "square", "abs", "neg"}) {
    ExpectCallParity({type, {Extremes({9})}});
    ExpectCallParity({type + "_grad", {Floats({5}, {0, 1, -1, 200, INFINITY}), Floats({5})}});
  }
  for (const char* type : {"add", "sub", "mul", "div", "max", "min", "less", "equal"}) {
    ExpectCallParity({type, {Extremes({9, 1}), Extremes({9})}});
  }
  ExpectCallParity({"reduce_max", {Extremes({3, 3})}, {{"axis", 0}}});
  ExpectCallParity({"reduce_max_grad", {Floats({3}, {2, 1, 2}), Floats({}), Floats({}, {2})}});
  ExpectCallParity({"log_loss",
                    {Floats({4}, {200, -200, 200, NAN}), Floats({4}, {0, 0, 1, 1})},
                    {{"reduction", "none"}}});
}

TEST_F(DenseOps, MapWholeBatches) {
  const Shape shape{Batch(), 45};
  ExpectCallParity({"relu_grad", {RandomFloats(shape), RandomFloats(shape)}}, 0);
  ExpectCallParity({"mul", {RandomFloats(shape), RandomFloats({Batch(), 1})}}, 0);
  ExpectCallParity({"sub", {RandomFloats({2, 1, 3, 1, 2}), RandomFloats({5, 1, 4, 1})}}, 0);
  for (size_t terms = 1; terms <= 8; ++terms) {
    Call sum{"sum", {}};
    while (sum.inputs.size() < terms) sum.inputs.push_back(RandomFloats({Batch()}));
    ExpectCallParity(sum, 0);
  }
}

TEST_F(DenseOps, ReduceLongAxes) {
  const std::pair<Shape, Extents> cases[] = {
      {{Batch(), 400}, {0}}, {{Batch(), 400}, {1}},   {{Batch(), 400}, {}}, {{Batch(), 429}, {0}},
      {{16385}, {}},         {{130, 3, 131}, {0, 2}}, {{3, 129, 2}, {1}}};
  for (const auto& [shape, axes] : cases) {
    ExpectCallParity({"reduce_mean", {RandomFloats(shape, 0)}, {{"axis", axes}}}, 1e-6);
  }
  LoDTensor negative = RandomFloats({Batch(), 400});
  std::for_each_n(negative.data(), negative.size(), [](float& value) { value -= 2; });
  ExpectCallParity({"reduce_max", {negative}, {{"axis", 0}}}, 0);
  ExpectCallParity({"log_loss", {RandomFloats({Batch(), 1}), RandomFloats({Batch(), 1}, 0)}});
}

TEST_F(DenseOps, JoinAndCut) {
  ExpectCallParity({"concat", {RandomFloats({Batch(), 416}), RandomFloats({Batch(), 13})}}, 0);
  const Extents sections = {1, 2, 0, 3, 1, 1, 2, 1, 1, 1};
  ExpectCallParity({"split", {RandomFloats({19, 13, 2})}, {{"sections", sections}}, 10}, 0);
  const LoDTensor ids = Ints({2, 2}, {-1, int64_t{1} << 40, 3, INT64_MIN});
  ExpectCallParity({"concat", {ids, ids, ids, ids, Ints({2, 1}, {7, 8})}});
  ExpectCallParity({"split", {ids}, {}, 2});
  ExpectCallParity({"fill_like", {ids}, {{"value", 2.5}}});
}

TEST_F(DenseOps, MultiplyInEveryLayout) {
  // Vectors on either side, an outer product, and sides that tensor cores want filled up.
  std::vector<Extents> sizes = {{Batch(), 400, 1}, {400, Batch(), 1}, {13, 200, 1},
                                {1, 40, 9},        {Batch(), 1, 44},  {129, 130, 131}};
  if (!IsSimulated()) sizes.insert(sizes.end(), {{16384, 429, 400}, {429, 16384, 400}});
  for (const Extents& mkn : sizes) {
    for (const int layout : {0, 1, 2, 3}) {
      const bool tx = layout % 2 == 1;
      const bool ty = layout >= 2;
      if (IsSimulated() && ty && mkn[2] == 1) continue;
      const Call call{"matmul",
                      {RandomFloats(tx ? Shape{mkn[1], mkn[0]} : Shape{mkn[0], mkn[1]}),
                       RandomFloats(ty ? Shape{mkn[2], mkn[1]} : Shape{mkn[1], mkn[2]})},
                      {{"transpose_x", tx}, {"transpose_y", ty}}};
      // Rounding grows with the sum's length.
      const auto length = static_cast<double>(mkn[1]);
      ExpectCallParity(call, 1e-5 + 1e-7 * length);
      if (!IsSimulated())
        ExpectCallParity(call, 4e-3 * std::sqrt(length), {.queue = {.tf32 = true}});
    }
  }
}

TEST_F(DenseOps, FinishProductsWithBiasAndRelu) {
  for (const Extents& kn : {Extents{129, 131}, Extents{400, 1}, Extents{1, 8}, Extents{0, 3}}) {
    const Call call{
        "fused_fc",
        {RandomFloats({Batch(), kn[0]}), RandomFloats(Shape(kn)), RandomFloats({kn[1]})},
        {{"relu", true}}};
    ExpectCallParity(call, 5e-5);
    if (!IsSimulated()) ExpectCallParity(call, 0.05, {.queue = {.tf32 = true}});
  }
}

// Or a model could diverge behind a finite loss.
TEST_F(DenseOps, KeepANanThroughAFusedRelu) {
  for (const int64_t size : {1, 400}) {
    LoDTensor x = RandomFloats({Batch(), 32});
    x.data()[0] = NAN;
    ExpectCallParity(
        {"fused_fc", {x, RandomFloats({32, size}), RandomFloats({size})}, {{"relu", true}}});
  }
}

TEST_F(DenseOps, NameTheFirstBadValue) {
  ExpectSameError({"log_loss", {Floats({5}), Floats({5}, {0, 1, 2.5, NAN, -1})}}, "label 2.5");
  ExpectSameError({"check_finite", {Floats({3}, {1, INFINITY, NAN})}, {}, 0}, "is NaN at step 1");
  ExpectSameError({"check_finite", {Floats({3}, {1, -INFINITY, 2})}, {}, 0}, "is infinite");
}

TEST_F(DenseOps, RememberTheStepThatDivergedFirst) {
  gpu::Array<float> losses;
  losses.Upload(std::vector<float>{1, INFINITY, NAN});
  gpu::Fault fault;
  for (const int step : {0, 1, 2})
    gpu::RaiseIfNotFinite(losses.data() + step, 1, step, fault.cell());
  gpu::CurrentQueue().Wait();
  EXPECT_EQ(fault.raised(), 2U);
}

}  // namespace
}  // namespace hedgerow::testing
