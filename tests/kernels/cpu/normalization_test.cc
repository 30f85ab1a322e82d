#include <cmath>

#include "kernels/cpu/batch_norm.h"
#include "kernels/cpu/layer_norm.h"
#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

// Results are laid end to end: the output, and the gradients of x, the scale and the shift.
class NormProblem {
 public:
  NormProblem(bool columns, int64_t rows, int64_t width)
      : columns_(columns),
        rows_(rows),
        width_(width),
        size_(rows * width),
        x_(RandomFloats(size_, 1, 1, 5)),
        grad_(RandomFloats(size_, 2)),
        scale_(RandomFloats(width, 3)),
        shift_(RandomFloats(width, 4)) {}

  std::vector<float> Tuned() {
    const math::Standardization in{x_.data(), rows_, width_, scale_.data(), kEpsilon};
    return Output(2 * size_ + 2 * width_, [&](float* out) {
      const math::StandardizationGrads grads{out + size_, out + 2 * size_,
                                             out + 2 * size_ + width_};
      if (!columns_) {
        cpu::LayerNorm::Forward(in, shift_.data(), out);
        return cpu::LayerNorm().Backward(in, grad_.data(), grads);
      }
      cpu::BatchNorm norm;
      const math::Moments moments = norm.MomentsOf(in);
      norm.Forward(in, moments, shift_.data(), out);
      norm.Backward(in, moments, true, grad_.data(), grads);
    });
  }

  std::vector<double> Plain() {
    std::vector<double> out(2 * size_ + 2 * width_);
    for (int64_t group = 0; group < (columns_ ? width_ : rows_); ++group) AddGroup(group, out);
    return out;
  }

 private:
  static constexpr float kEpsilon = 0.01F;

  void AddGroup(int64_t group, std::vector<double>& out) {
    std::vector<int64_t> members(columns_ ? rows_ : width_);
    for (int64_t k = 0; k < std::ssize(members); ++k) {
      members[k] = columns_ ? k * width_ + group : group * width_ + k;
    }
    const auto mean_of = [&](FunctionRef<double(int64_t)> term) {
      double sum = 0;
      for (const int64_t i : members) sum += term(i);
      return sum / static_cast<double>(members.size());
    };
    const float* x = x_.data();
    const double mean = mean_of([&](int64_t i) { return x[i]; });
    const double deviation =
        std::sqrt(mean_of([&](int64_t i) { return std::pow(x[i] - mean, 2); }) + kEpsilon);
    const auto unit = [&](int64_t i) { return (x[i] - mean) / deviation; };
    const auto pull = [&](int64_t i) {
      return double{grad_.data()[i]} * scale_.data()[i % width_];
    };
    const double common = mean_of(pull);
    const double along = mean_of([&](int64_t i) { return pull(i) * unit(i); });
    for (const int64_t i : members) {
      const int64_t j = i % width_;
      out[i] = unit(i) * scale_.data()[j] + shift_.data()[j];
      out[size_ + i] = (pull(i) - common - unit(i) * along) / deviation;
      out[2 * size_ + j] += grad_.data()[i] * unit(i);
      out[2 * size_ + width_ + j] += grad_.data()[i];
    }
  }

  bool columns_;
  int64_t rows_;
  int64_t width_;
  int64_t size_;
  Guarded<float> x_;
  Guarded<float> grad_;
  Guarded<float> scale_;
  Guarded<float> shift_;
};

TEST(NormKernels, MatchTheReferenceOnAwkwardSizes) {
  for (const bool columns : {false, true}) {
    for (const int64_t rows : {1, 2, 65, 130}) {
      for (const int64_t width : {1, 3, 8, 17, 57}) {
        NormProblem problem(columns, rows, width);
        const std::vector<double> expected = problem.Plain();
        ForEachInstructionSet(
            [&] { EXPECT_TRUE(Close(problem.Tuned(), expected, 5e-5)) << rows << " x " << width; });
      }
    }
  }
}

TEST(NormKernelsThreads, GiveTheSameBits) {
  for (const bool columns : {false, true}) {
    NormProblem problem(columns, 300, 261);
    ExpectSameBitsOnAnyThreads([&] { return problem.Tuned(); });
  }
}

}  // namespace
}  // namespace hedgerow::testing
