#include <gmock/gmock.h>

#include <cmath>

#include "executor/program/program_io.h"
#include "kernels/cpu/parallel.h"
#include "tests/operators/optimizer_programs.h"
#include "tests/operators/tensor_runner.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

// Two whole pieces and a short one.
constexpr int kSteppedWidth = 2 * 8192 + 37;
constexpr int kSteps = 2;

// Its scale grows along the row, so that the means of the pieces differ.
std::vector<float> GradientOf(int step, int row) {
  std::vector<float> gradient = RandomRow(math::RandomStream(step).Fork(row), kSteppedWidth);
  for (int i = 0; i < kSteppedWidth; ++i)
    gradient[i] *= 3.0F * static_cast<float>(i) / kSteppedWidth;
  return gradient;
}

// Trains two rows, with a dense gradient or through lookup_table.
std::vector<float> Train(const Rule& rule, bool sparse, int threads,
                         const std::vector<LoDTensor>& gradients) {
  const std::string program = StrCat(
      R"(var { name: "g" shape: [2, -1] } var { name: "ids" dtype: INT64 shape: [2] }
         var { name: "w" shape: [2, )",
      kSteppedWidth, R"(] param { initializer { type: "fill_constant" value: 1 } } })",
      sparse ? R"(op { type: "lookup_table" input: ["w", "ids"] output: "rows" })"
             : R"(op { type: "flatten" input: "w" output: "rows" })",
      R"(op { type: "mul" input: ["rows", "g"] output: "terms" }
         op { type: "reduce_sum" input: "terms" output: "loss" }
         train { loss: "loss" optimizer { learning_rate: 0.1 )",
      rule.settings, " } }");
  TensorRunner runner(ParseProgram(program, "test.pbtxt"), {});
  cpu::RunWithThreads(threads, [&] {
    for (const LoDTensor& g : gradients) runner.Step({{"g", g}, {"ids", Ints({2}, {0, 1})}});
  });
  return ValuesOf(runner.model().scope().Get("w").tensor());
}

TEST(ParameterStepperThreads, WideRowsInPiecesFollowThePlainRules) {
  std::vector<LoDTensor> gradients;
  for (int step = 0; step < kSteps; ++step) {
    float* both = gradients.emplace_back(Floats({2, kSteppedWidth})).data();
    for (const int row : {0, 1}) both = std::ranges::copy(GradientOf(step, row), both).out;
  }
  for (const Rule& rule : Rules()) {
    PlainRows rows;
    for (const LoDTensor& gradient : gradients) {
      for (const int64_t row : {0, 1}) {
        rule.step(RowOf(rows, row, kSteppedWidth, 1),
                  {gradient.data() + row * kSteppedWidth, kSteppedWidth}, 0.1);
      }
    }
    const std::vector<float> expected = WeightsOf(rows);
    const std::vector<float> weights = Train(rule, false, 1, gradients);
    const auto near = [](float a, float b) { return std::fabs(a - b) < 1e-5F; };
    EXPECT_TRUE(std::ranges::equal(weights, expected, near)) << rule.settings;
    EXPECT_TRUE(Bits(Train(rule, false, 5, gradients)) == Bits(weights)) << rule.settings;
    EXPECT_TRUE(std::ranges::equal(Train(rule, true, 3, gradients), expected, near))
        << rule.settings;
  }
}

}  // namespace
}  // namespace hedgerow::testing
