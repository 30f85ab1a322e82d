#include "kernels/cpu/softmax.h"

#include <cmath>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

constexpr float kSmoothing = 0.125;

struct SoftmaxCase {
  SoftmaxCase(int64_t row_count, int32_t class_count)
      : rows(row_count),
        classes(class_count),
        logits(RandomFloats(rows * classes, 1, -20, 20)),
        labels(RandomIndices(rows, 2, 0, class_count)),
        weights(RandomFloats(rows, 3)) {}

  // The probabilities, the gradient of the weighted losses, and the losses.
  std::vector<float> Computed() const {
    Guarded<float> x(logits);
    Guarded<float> scratch(rows * classes);
    const cpu::Classification batch{x.data(), labels.data(), rows, classes, kSmoothing};
    return Output(rows * (2 * classes + 1), [&](float* to) {
      cpu::Softmax(x.data(), rows, classes, to);
      cpu::CrossEntropyGrad(batch, weights.data(), 1, to + rows * classes);
      cpu::CrossEntropy(batch, scratch.data(), to + 2 * rows * classes);
    });
  }

  std::vector<double> Expected() const {
    std::vector<double> all(rows * (2 * classes + 1));
    for (int64_t i = 0; i < rows; ++i) {
      double sum = 0;
      for (int64_t j = 0; j < classes; ++j) sum += std::exp(double{logits[i * classes + j]});
      for (int64_t j = 0; j < classes; ++j) {
        const double p = std::exp(double{logits[i * classes + j]}) / sum;
        const double target =
            kSmoothing / static_cast<double>(classes) + (j == labels[i] ? 1 - kSmoothing : 0);
        all[i * classes + j] = p;
        all[(rows + i) * classes + j] = (p - target) * weights[i];
        all[2 * rows * classes + i] -= target * std::log(p);
      }
    }
    return all;
  }

  int64_t rows;
  int64_t classes;
  std::vector<float> logits;
  std::vector<int32_t> labels;
  std::vector<float> weights;
};

TEST(SoftmaxKernels, MatchTheDefinitions) {
  for (const auto& [rows, classes] : {std::pair{0, 3}, {4, 1}, {7, 10}, {3, 17}, {2, 9001}}) {
    const SoftmaxCase test(rows, classes);
    const std::vector<double> expected = test.Expected();
    ForEachInstructionSet([&] { EXPECT_TRUE(Close(test.Computed(), expected, 1e-5, 0.1)); });
  }
}

TEST(SoftmaxThreads, GiveTheSameBits) {
  const SoftmaxCase test(2000, 10);
  ExpectSameBitsOnAnyThreads([&] { return test.Computed(); });
}

}  // namespace
}  // namespace hedgerow::testing
