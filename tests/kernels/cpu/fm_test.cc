#include "kernels/cpu/fm.h"

#include <numeric>

#include "framework/variable/selected_rows.h"
#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

// Ragged bags of repeated rows, with padding among them.
class Bagged {
 public:
  Bagged(int64_t count, int64_t width) : width_(width), out_grad_(RandomFloats(count, 1)) {
    for (const int32_t size : RandomIndices(count, 2, 0, 7))
      offsets_.push_back(offsets_.back() + size);
    const std::vector<int32_t> ids =
        RandomIndices(offsets_.back(), 3, 0, static_cast<int32_t>(count) + 2);
    groups_.Build(std::vector<uint64_t>(ids.begin(), ids.end()), 0);
    rows_ = RandomFloats(distinct() * width, 4);
    gathered_.resize(ids.size() * width);
    cpu::Gather(indexed(), std::ssize(ids), gathered_.data());
    sums_.resize(count * width);
  }

  std::vector<float> Forward(bool with_index) {
    return Output(bags().count, [&](float* out) {
      cpu::FmInteraction(with_index ? indexed() : plain(), bags(), out, sums_.data());
    });
  }

  std::vector<float> ItemGradients() {
    return Output(std::ssize(gathered_), [&](float* out) {
      cpu::FmInteractionGrad(plain(), bags(), sums_.data(), out_grad_.data(), out);
    });
  }

  std::vector<float> RowGradients(bool fused) {
    const std::vector<float> item_gradients = ItemGradients();
    std::vector<int32_t> bag_of(offsets_.back());
    cpu::MapItemsToBags(cpu::PoolMode::kSum, bags(), nullptr, bag_of.data(), nullptr);
    return Output(std::ssize(rows_), [&](float* out) {
      if (fused) {
        cpu::FmRowsGrad(rows_.data(), width_,
                        {groups_.offsets(), groups_.order(), bag_of.data(), distinct()},
                        sums_.data(), out_grad_.data(), out);
      } else {
        cpu::SumGroups({item_gradients.data(), width_}, groups_.offsets(), groups_.order(),
                       distinct(), out);
      }
    });
  }

  // The definition: every pair, one at a time.
  void Reference(std::vector<double>& out, std::vector<double>& item_gradients) const {
    out.assign(bags().count, 0);
    item_gradients.assign(gathered_.size(), 0);
    for (int64_t b = 0; b < bags().count; ++b) {
      for (int64_t i = offsets_[b] * width_; i < offsets_[b + 1] * width_; ++i) {
        for (int64_t other = i + width_; other < offsets_[b + 1] * width_; other += width_) {
          out[b] += double{gathered_[i]} * gathered_[other];
          item_gradients[i] += double{out_grad_[b]} * gathered_[other];
          item_gradients[other] += double{out_grad_[b]} * gathered_[i];
        }
      }
    }
  }

 private:
  int64_t distinct() const { return std::ssize(groups_.keys()); }
  cpu::Bags bags() const { return {offsets_.data(), std::ssize(offsets_) - 1}; }
  cpu::Items indexed() const { return {rows_.data(), width_, groups_.index()}; }
  cpu::Items plain() const { return {gathered_.data(), width_}; }

  int64_t width_;
  std::vector<float> out_grad_;
  std::vector<int64_t> offsets_ = {0};
  KeyGroups groups_;
  std::vector<float> rows_;
  std::vector<float> gathered_;
  std::vector<float> sums_;
};

TEST(FmKernels, MatchTheDefinitionAndFuseToTheBit) {
  ForEachInstructionSet([] {
    for (const int64_t width : {1, 3, 4, 7, 8, 16, 17, 37}) {
      for (const int64_t count : {0, 1, 23}) {
        Bagged bagged(count, width);
        std::vector<double> out;
        std::vector<double> item_gradients;
        bagged.Reference(out, item_gradients);
        EXPECT_TRUE(Close(bagged.Forward(false), out, 1e-4)) << count << " x " << width;
        EXPECT_EQ(Bits(bagged.Forward(true)), Bits(bagged.Forward(false)));
        EXPECT_TRUE(Close(bagged.ItemGradients(), item_gradients, 1e-5));
        EXPECT_EQ(Bits(bagged.RowGradients(true)), Bits(bagged.RowGradients(false)));
      }
    }
  });
}

TEST(FmKernelsOnThreads, GiveTheSameBits) {
  Bagged bagged(6000, 17);
  ExpectSameBitsOnAnyThreads([&] { return bagged.Forward(true); });
  ExpectSameBitsOnAnyThreads([&] { return bagged.RowGradients(true); });
}

}  // namespace
}  // namespace hedgerow::testing
