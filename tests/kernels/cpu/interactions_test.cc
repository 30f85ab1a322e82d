#include "kernels/cpu/ffm.h"
#include "kernels/cpu/pairwise_dots.h"
#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

// An output and a gradient by their definitions, one pair of vectors at a time.
struct PairSums {
  void Add(const std::vector<float>& x, int64_t a, int64_t b, int64_t width, int64_t output,
           double out_grad) {
    for (int64_t c = 0; c < width; ++c) {
      out[output] += double{x[a + c]} * x[b + c];
      x_grad[a + c] += out_grad * x[b + c];
      x_grad[b + c] += out_grad * x[a + c];
    }
  }

  std::vector<double> out;
  std::vector<double> x_grad;
};

class DotsProblem {
 public:
  DotsProblem(int64_t examples, int64_t count, int64_t width)
      : x_(RandomFloats(examples * count * width, 1)),
        out_grad_(RandomFloats(examples * count * (count - 1) / 2, 2)),
        guarded_(x_),
        vectors_{guarded_.data(), examples, count, width} {}

  std::vector<float> Forward() const {
    return Output(std::ssize(out_grad_), [&](float* out) { cpu::PairwiseDots(vectors_, out); });
  }
  std::vector<float> Backward() const {
    return Output(std::ssize(x_),
                  [&](float* out) { cpu::PairwiseDotsGrad(vectors_, out_grad_.data(), out); });
  }

  PairSums Reference() const {
    PairSums sums{std::vector<double>(out_grad_.size()), std::vector<double>(x_.size())};
    const int64_t width = vectors_.width;
    int64_t pair = 0;
    for (int64_t i = 0; i < vectors_.examples * vectors_.count; ++i) {
      for (int64_t j = i - i % vectors_.count; j < i; ++j, ++pair) {
        sums.Add(x_, i * width, j * width, width, pair, out_grad_[pair]);
      }
    }
    return sums;
  }

 private:
  std::vector<float> x_;
  std::vector<float> out_grad_;
  Guarded<float> guarded_;
  math::Vectors vectors_;
};

// Each field has up to three items.
class FfmProblem {
 public:
  FfmProblem(int64_t examples, int64_t fields, int64_t size)
      : fields_(fields), size_(size), out_grad_(RandomFloats(examples, 1)) {
    for (const int32_t items : RandomIndices(examples * fields, 2, 0, 4)) {
      bag_of_.insert(bag_of_.end(), items, std::ssize(offsets_) - 1);
      offsets_.push_back(offsets_.back() + items);
    }
    x_ = RandomFloats(offsets_.back() * fields * size, 3);
  }

  std::vector<float> Forward() const {
    return Output(std::ssize(out_grad_), [&](float* out) { cpu::FfmInteraction(rows(), out); });
  }
  std::vector<float> Backward() const {
    return Output(std::ssize(x_),
                  [&](float* out) { cpu::FfmInteractionGrad(rows(), out_grad_.data(), out); });
  }

  PairSums Reference() const {
    PairSums sums{std::vector<double>(out_grad_.size()), std::vector<double>(x_.size())};
    const auto vector = [&](int64_t item, int64_t partner) {
      return (item * fields_ + bag_of_[partner] % fields_) * size_;
    };
    for (int64_t i = 0; i < offsets_.back(); ++i) {
      const int64_t example = bag_of_[i] / fields_;
      for (int64_t j = offsets_[example * fields_]; j < i; ++j) {
        sums.Add(x_, vector(i, j), vector(j, i), size_, example, out_grad_[example]);
      }
    }
    return sums;
  }

 private:
  cpu::FieldAwareRows rows() const {
    return {{x_.data(), size_ * fields_}, {offsets_.data(), std::ssize(offsets_) - 1}, fields_};
  }

  int64_t fields_;
  int64_t size_;
  std::vector<float> out_grad_;
  std::vector<int64_t> offsets_ = {0};
  std::vector<int64_t> bag_of_;
  std::vector<float> x_;
};

template <typename Problem>
void ExpectTheDefinition() {
  for (const int64_t width : {1, 3, 4, 8, 16, 17, 37}) {
    for (const int64_t count : {1, 2, 7}) {
      for (const int64_t examples : {0, 3}) {
        const Problem problem(examples, count, width);
        const PairSums expected = problem.Reference();
        EXPECT_TRUE(Close(problem.Forward(), expected.out, 1e-4)) << count << " x " << width;
        EXPECT_TRUE(Close(problem.Backward(), expected.x_grad, 1e-5)) << count << " x " << width;
      }
    }
  }
}

template <typename Problem>
void ExpectTheSameBits(const Problem& problem) {
  ExpectSameBitsOnAnyThreads([&] { return problem.Forward(); });
  ExpectSameBitsOnAnyThreads([&] { return problem.Backward(); });
}

TEST(InteractionKernels, PairwiseDotsMatchTheDefinition) {
  ForEachInstructionSet([] { ExpectTheDefinition<DotsProblem>(); });
}

TEST(InteractionKernels, FfmMatchesTheDefinition) { ExpectTheDefinition<FfmProblem>(); }

TEST(InteractionKernelsOnThreads, GiveTheSameBits) {
  ExpectTheSameBits(DotsProblem(100, 27, 17));
  ExpectTheSameBits(FfmProblem(150, 16, 5));
}

TEST(InteractionKernels, FfmTakesAShorterWayToTheSameResultForSoleRows) {
  const std::vector<int64_t> offsets = {0, 1, 1, 2, 3, 4, 5};
  const std::vector<int32_t> index = {2, 0, 1, -1, 2};
  const std::vector<float> rows = RandomFloats(int64_t{3} * 12, 1);
  cpu::FieldAwareRows x{{rows.data(), 12, index.data()}, {offsets.data(), 6}, 3};
  const auto pairs = [&] { return Output(2, [&](float* out) { cpu::FfmInteraction(x, out); }); };
  const std::vector<float> expected = pairs();
  cpu::SoleRows sole;
  x.sole_rows = sole.Of(x.items, x.bags);
  ASSERT_NE(x.sole_rows, nullptr);
  EXPECT_EQ(pairs(), expected);
  const std::vector<int64_t> two_in_a_bag = {0, 2, 2, 2, 3, 4, 5};
  EXPECT_EQ(sole.Of(x.items, {two_in_a_bag.data(), 6}), nullptr);
}

}  // namespace
}  // namespace hedgerow::testing
