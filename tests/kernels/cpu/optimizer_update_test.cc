#include "kernels/cpu/optimizer_update.h"

#include <array>

#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"
#include "tests/support/plain_optimizers.h"

namespace hedgerow::testing {
namespace {

constexpr float kRate = 0.125F;
constexpr int kStepCount = 3;
constexpr int64_t kRowCount = 2;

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

// The same by the plain reference.
template <typename Step>
std::vector<double> Expected(const Step& step, int64_t width) {
  std::vector<double> weights;
  for (int64_t r = 0; r < kRowCount; ++r) {
    const auto random_row = [&](int seed) {
      const std::vector<float> rows = RandomFloats((r + 1) * width, seed);
      return std::vector(rows.end() - width, rows.end());
    };
    PlainRow row(random_row(0));
    for (int t = 1; t <= kStepCount; ++t) row.Step(step, random_row(t), kRate);
    weights.append_range(row.weights());
  }
  return weights;
}

template <typename Step>
void CheckUpdate(const Step& step) {
  for (const int64_t width : kAwkwardSizes) {
    if (width == 0 || width > cpu::kTaskElements) continue;
    const std::vector<float> actual = Trained(step, width);
    EXPECT_TRUE(Close(actual, Expected(step, width), 1e-6));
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

TEST(UpdateKernel, RowAdagradMatchesTheReference) {
  CheckUpdate(math::RowAdagradStep{});
  CheckUpdate(math::RowAdagradStep{.initial_accumulator = 0.25F});
}

TEST(UpdateKernel, SharedAdamMatchesTheReference) {
  CheckUpdate(math::SharedAdamStep{});
  CheckUpdate(math::SharedAdamStep{{.beta1 = 0.5, .beta2 = 0.75, .epsilon = 0.5F}});
}

TEST(UpdateKernel, FtrlMatchesTheReference) {
  CheckUpdate(math::FtrlStep{});
  CheckUpdate(math::FtrlStep{.beta = 0, .l1 = 8, .l2 = 3});
}

TEST(UpdateKernel, DecayAndBoundsMatchTheReference) {
  CheckUpdate(math::L2DecayStep{0.5F});
  CheckUpdate(math::L1DecayStep{2});
  CheckUpdate(math::BoundsStep{-1, 0.5F});
}

}  // namespace
}  // namespace hedgerow::testing
