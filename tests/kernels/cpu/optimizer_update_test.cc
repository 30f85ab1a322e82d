#include "kernels/cpu/optimizer_update.h"

#include <array>
#include <cmath>

#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

constexpr float kRate = 0.125F;
constexpr int kStepCount = 3;
constexpr int64_t kRowCount = 2;

// One element as the textbooks step it, in doubles. `t` counts from 1.
struct Element {
  double w;
  double first = 0;
  double second = 0;

  void Step(const math::SgdStep& s, double g, int /*t*/) {
    first = s.momentum * first - kRate * (g + s.l2 * w);
    w += first;
    w = std::copysign(std::max(std::abs(w) - kRate * s.l1, 0.0), w);
  }

  void Step(const math::AdagradStep& s, double g, int /*t*/) {
    first += g * g;
    w -= kRate * g / (std::sqrt(first) + s.epsilon);
  }

  void Step(const math::AdamStep& s, double g, int t) {
    first = s.beta1 * first + (1 - s.beta1) * g;
    second = s.beta2 * second + (1 - s.beta2) * g * g;
    const double mean = first / (1 - std::pow(s.beta1, t));
    w -= kRate * mean / (std::sqrt(second / (1 - std::pow(s.beta2, t))) + s.epsilon);
  }
};

// The weights after a few steps from zero state.
template <typename Step>
std::vector<float> Trained(const Step& step, int64_t width) {
  const int64_t n = kRowCount * width;
  Guarded weights(RandomFloats(n, 0));
  Guarded first{std::vector<float>(n)};
  Guarded second{std::vector<float>(n)};
  Guarded counts{std::vector<float>(kRowCount)};
  for (int t = 1; t <= kStepCount; ++t) {
    Guarded gradient(RandomFloats(n, t));
    std::array<math::UpdateRow, kRowCount> rows{};
    for (int64_t r = 0; r < kRowCount; ++r) {
      const int64_t at = r * width;
      rows[r] = {weights.data() + at,
                 gradient.data() + at,
                 {first.data() + at, second.data() + at, counts.data() + r}};
    }
    cpu::Update(step, rows, width, kRate);
  }
  return weights.Values();
}

template <typename Step>
void CheckUpdate(const Step& step) {
  for (const int64_t width : kAwkwardSizes) {
    if (width > cpu::kTaskElements) continue;
    std::vector<double> expected;
    for (const float w : RandomFloats(kRowCount * width, 0)) {
      Element element{w};
      const int64_t i = std::ssize(expected);
      for (int t = 1; t <= kStepCount; ++t) element.Step(step, RandomFloats(i + 1, t)[i], t);
      expected.push_back(element.w);
    }
    const std::vector<float> actual = Trained(step, width);
    EXPECT_TRUE(Close(actual, expected, 1e-6));
    // The steps use only correctly rounded operations.
    ForEachInstructionSet([&] { EXPECT_EQ(Bits(Trained(step, width)), Bits(actual)); });
  }
}

TEST(UpdateKernel, SgdMatchesTheReference) {
  CheckUpdate(math::SgdStep{});
  CheckUpdate(math::SgdStep{.l1 = 2, .l2 = 0.5F});
  CheckUpdate(math::SgdStep{.momentum = 0.9F, .l1 = 2, .l2 = 0.5F});
}

TEST(UpdateKernel, AdagradMatchesTheReference) {
  CheckUpdate(math::AdagradStep{});
  CheckUpdate(math::AdagradStep{.epsilon = 0.5F});
}

TEST(UpdateKernel, AdamMatchesTheReference) {
  CheckUpdate(math::AdamStep{});
  CheckUpdate(math::AdamStep{.beta1 = 0, .beta2 = 0.5, .epsilon = 0.5F});
}

}  // namespace
}  // namespace hedgerow::testing
