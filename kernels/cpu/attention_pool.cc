#include "kernels/cpu/attention_pool.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_pool.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// A bag is taken this many rows at a time.
constexpr int64_t kBagRun = 32;

HWY_INLINE Vector At(const float* aligned) { return hn::Load(Floats(), aligned); }
HWY_INLINE void Put(Vector value, float* aligned) { hn::Store(value, Floats(), aligned); }
HWY_INLINE Vector Each(float value) { return hn::Set(Floats(), value); }

// out = base + factor x term, over whole vectors.
HWY_INLINE void AddScaled(const float* base, float factor, const float* term, int64_t n,
                          float* out) {
  for (int64_t j = 0; j < n; j += LaneCount())
    Put(hn::MulAdd(Each(factor), At(term + j), At(base + j)), out + j);
}

// One task's copy of the unit. With w1's three blocks named by what they multiply, a bag's first
// layer is x (for_x + q * for_product) + (q for_q + b1), which takes a third of the arithmetic.
class Unit {
 public:
  explicit Unit(const Attention& x) : x_(&x), width_(x.width) {
    thread_local AlignedFloats scratch;
    const int64_t hidden = x.hidden;
    const auto [w1, vectors, layer, rows, sums] = TakeMatrices(scratch, {{3 * width_, hidden},
                                                                         {4, hidden},
                                                                         {width_, hidden},
                                                                         {kBagRun, width_},
                                                                         {kBagRun, hidden}});
    w1_ = w1;
    layer_ = layer;
    rows_ = rows;
    sums_ = sums;
    Pad({x.in.w1, hidden, 1}, 3 * width_, hidden, w1);
    std::fill_n(vectors.data, 4 * vectors.stride, 0.0F);
    b1_ = vectors[0];
    above_ = vectors[1];
    below_ = vectors[2];
    bias_ = vectors[3];
    for (int64_t j = 0; j < hidden; ++j) {
      b1_[j] = x.in.b1[j];
      above_[j] = x.in.w2[j];
      below_[j] = x.in.slopes[j] * x.in.w2[j];
    }
  }

  // Calls `take(first row, rows)` for each run of the bag, once rows(), sums() and attention() hold
  // it.
  template <typename Take>
  HWY_INLINE void ForEachRun(int64_t bag, const Take& take) {
    const float* query = x_->in.queries + bag * width_;
    const int64_t n = w1_.stride;
    for (int64_t d = 0; d < width_; ++d) {
      AddScaled(w1_[d], query[d], w1_[width_ + d], n, layer_[d]);
      AddScaled(d == 0 ? b1_ : bias_, query[d], w1_[2 * width_ + d], n, bias_);
    }
    const int64_t end = x_->bags.offsets[bag + 1];
    for (int64_t first = x_->bags.offsets[bag]; first < end; first += kBagRun) {
      const int64_t count = std::min(kBagRun, end - first);
      Pad({x_->in.rows + first * width_, width_, 1}, count, width_, rows_);
      SmallProduct(rows_.View(), layer_, count, width_, {bias_, 0}, sums_);
      for (int64_t i = 0; i < count; ++i) {
        Vector total = hn::Zero(Floats());
        for (int64_t j = 0; j < n; j += LaneCount())
          total = hn::MulAdd(At(sums_[i] + j), Slope(At(sums_[i] + j), j), total);
        attention_[i] = SumLanes(total) + *x_->in.b2;
      }
      take(first, count);
    }
  }

  // The derivative of a row's attention by its sums from `column` on.
  HWY_INLINE Vector Slope(Vector sums, int64_t column) const {
    return hn::IfThenElse(hn::Gt(sums, hn::Zero(Floats())), At(above_ + column),
                          At(below_ + column));
  }

  PaddedMatrix w1() const { return w1_; }
  PaddedMatrix rows() const { return rows_; }
  // The first layer's, before its activation.
  PaddedMatrix sums() const { return sums_; }
  float attention(int64_t row) const { return attention_[row]; }

 private:
  const Attention* x_;
  int64_t width_;
  PaddedMatrix w1_, layer_, rows_, sums_;
  float *b1_, *above_, *below_, *bias_;
  std::array<float, kBagRun> attention_ = {};
};

// Adds up the gradients of one task's bags.
class Backward {
 public:
  Backward(const Attention& x, AttentionTensors<float> grads)
      : x_(&x), grads_(grads), width_(x.width), hidden_(x.hidden), unit_(x) {
    thread_local AlignedFloats scratch;
    const auto [turned, layer, given, rows, bag, totals] =
        TakeMatrices(scratch, {{2 * hidden_, width_},
                               {hidden_, width_},
                               {2, width_},
                               {kBagRun, width_},
                               {PaddedRows(width_) + 1, hidden_},
                               {3 * width_ + 3, hidden_}});
    turned_ = turned;
    turned_layer_ = layer;
    given_ = given;
    rows_grad_ = rows;
    bag_ = bag;
    totals_ = totals;
    for (int64_t block = 0; block < 2; ++block) {
      Pad({x.in.w1 + block * width_ * hidden_, 1, hidden_}, hidden_, width_,
          {turned[block * hidden_], turned.stride});
    }
    std::fill(totals.data, totals[3 * width_ + 3], 0.0F);
  }

  void AddBag(int64_t bag, const float* out_grad) {
    // Nothing reads the query of an empty bag, which need not be finite.
    if (x_->bags.offsets[bag] == x_->bags.offsets[bag + 1]) {
      if (grads_.queries != nullptr) std::fill_n(grads_.queries + bag * width_, width_, 0.0F);
      return;
    }
    const float* query = x_->in.queries + bag * width_;
    Pad({out_grad, width_, 1}, 1, width_, given_);
    Pad({query, width_, 1}, 1, width_, {given_[1], given_.stride});
    for (int64_t j = 0; j < hidden_; ++j) {
      for (int64_t d = 0; d < given_.stride; d += LaneCount()) {
        Put(hn::MulAdd(At(given_[1] + d), At(turned_[hidden_ + j] + d), At(turned_[j] + d)),
            turned_layer_[j] + d);
      }
    }
    std::fill(bag_.data, bias_grad() + bag_.stride, 0.0F);
    unit_.ForEachRun(bag, [&](int64_t first, int64_t count) HWY_ATTR { AddRun(first, count); });

    const int64_t n = bag_.stride;
    AddScaled(totals_[3 * width_], 1, bias_grad(), n, totals_[3 * width_]);
    for (int64_t d = 0; d < width_; ++d) {
      AddScaled(totals_[d], 1, bag_[d], n, totals_[d]);
      AddScaled(totals_[width_ + d], query[d], bag_[d], n, totals_[width_ + d]);
      AddScaled(totals_[2 * width_ + d], query[d], bias_grad(), n, totals_[2 * width_ + d]);
      Vector total = hn::Zero(Floats());
      for (int64_t j = 0; j < n; j += LaneCount()) {
        total = hn::MulAdd(At(unit_.w1()[width_ + d] + j), At(bag_[d] + j), total);
        total = hn::MulAdd(At(unit_.w1()[2 * width_ + d] + j), At(bias_grad() + j), total);
      }
      if (grads_.queries != nullptr) grads_.queries[bag * width_ + d] = SumLanes(total);
    }
  }

  // The gradients of w1, b1, the slopes, w2 and b2, one after another.
  void WriteTotals(float* out) const {
    for (int64_t row = 0; row <= 3 * width_; ++row) out = std::copy_n(totals_[row], hidden_, out);
    const float* above = totals_[3 * width_ + 1];
    const float* below = totals_[3 * width_ + 2];
    for (int64_t j = 0; j < hidden_; ++j) {
      out[j] = x_->in.w2[j] * below[j];
      out[hidden_ + j] = above[j] + x_->in.slopes[j] * below[j];
    }
    out[2 * hidden_] = b2_grad_;
  }

 private:
  float* bias_grad() const { return bag_[PaddedRows(width_)]; }

  void AddRun(int64_t first, int64_t count) {
    const PaddedMatrix rows = unit_.rows();
    const PaddedMatrix sums = unit_.sums();
    const Vector zero = hn::Zero(Floats());
    std::array<float, kBagRun> attention_grads;
    for (int64_t i = 0; i < count; ++i) {
      Vector dot = zero;
      for (int64_t d = 0; d < rows.stride; d += LaneCount()) {
        dot = hn::MulAdd(At(given_[0] + d), At(rows[i] + d), dot);
        Put(hn::Mul(Each(unit_.attention(i)), At(given_[0] + d)), rows_grad_[i] + d);
      }
      b2_grad_ += attention_grads[i] = SumLanes(dot);
    }
    // The sums give way to their gradients.
    for (int64_t j = 0; j < sums.stride; j += LaneCount()) {
      Vector above = At(totals_[3 * width_ + 1] + j);
      Vector below = At(totals_[3 * width_ + 2] + j);
      Vector bias = At(bias_grad() + j);
      for (int64_t i = 0; i < count; ++i) {
        const Vector sum = At(sums[i] + j);
        const Vector factor = Each(attention_grads[i]);
        above = hn::MulAdd(factor, hn::Max(sum, zero), above);
        below = hn::MulAdd(factor, hn::Min(sum, zero), below);
        const Vector gradient = hn::Mul(factor, unit_.Slope(sum, j));
        bias = hn::Add(bias, gradient);
        Put(gradient, sums[i] + j);
      }
      Put(above, totals_[3 * width_ + 1] + j);
      Put(below, totals_[3 * width_ + 2] + j);
      Put(bias, bias_grad() + j);
    }
    SmallProduct(rows.View().Transposed(), sums, width_, count, bag_, bag_);
    if (grads_.rows == nullptr) return;
    SmallProduct(sums.View(), turned_layer_, count, hidden_, rows_grad_, rows_grad_);
    for (int64_t i = 0; i < count; ++i)
      CopyFew(rows_grad_[i], width_, grads_.rows + (first + i) * width_);
  }

  const Attention* x_;
  AttentionTensors<float> grads_;
  int64_t width_;
  int64_t hidden_;
  Unit unit_;
  // The first two blocks of w1, and a bag's layer, transposed.
  PaddedMatrix turned_, turned_layer_;
  // A bag's gradient, and its query.
  PaddedMatrix given_;
  PaddedMatrix rows_grad_;
  // The gradient of a bag's layer, and then of its bias.
  PaddedMatrix bag_;
  // The gradients of w1 and b1. Then the sums above zero and those below, each times the gradient
  // of its row's attention.
  PaddedMatrix totals_;
  float b2_grad_ = 0;
};

}  // namespace

void AttendToBags(const Attention& x, int64_t begin, int64_t end, float* out) {
  Unit unit(x);
  thread_local AlignedFloats scratch;
  const int64_t padded = unit.rows().stride;
  float* total = scratch.Take(padded);
  for (int64_t bag = begin; bag < end; ++bag) {
    std::fill_n(total, padded, 0.0F);
    unit.ForEachRun(bag, [&](int64_t /*first*/, int64_t count) HWY_ATTR {
      for (int64_t d = 0; d < padded; d += LaneCount()) {
        Vector sum = At(total + d);
        for (int64_t i = 0; i < count; ++i)
          sum = hn::MulAdd(Each(unit.attention(i)), At(unit.rows()[i] + d), sum);
        Put(sum, total + d);
      }
    });
    CopyFew(total, x.width, out + bag * x.width);
  }
}

void DifferentiateBags(const Attention& x, int64_t begin, int64_t end, const float* out_grad,
                       AttentionTensors<float> grads, float* totals) {
  Backward backward(x, grads);
  for (int64_t bag = begin; bag < end; ++bag) backward.AddBag(bag, out_grad + bag * x.width);
  backward.WriteTotals(totals);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(AttendToBags);
HWY_EXPORT(DifferentiateBags);

void AttentionPool(const Attention& x, float* out) {
  constexpr int64_t kTaskBags = 64;
  ParallelBlocks(x.bags.count, kTaskBags, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(AttendToBags)(x, begin, end, out);
  });
}

void AttentionPoolGrad(const Attention& x, const float* out_grad, AttentionTensors<float> grads,
                       ColumnSums& scratch) {
  const int64_t matrix = 3 * x.width * x.hidden;
  const int64_t size = matrix + 3 * x.hidden + 1;
  thread_local AlignedFloats storage;
  float* totals = storage.Take(size);
  const auto add = [&](int64_t begin, int64_t end, float* to) {
    HWY_DYNAMIC_DISPATCH(DifferentiateBags)(x, begin, end, out_grad, grads, to);
  };
  scratch.OfTerms(x.bags.count, size, add, totals);
  for (const auto& [to, count] : {std::pair(grads.w1, matrix),
                                  {grads.b1, x.hidden},
                                  {grads.slopes, x.hidden},
                                  {grads.w2, x.hidden},
                                  {grads.b2, 1}}) {
    if (to != nullptr) std::copy_n(totals, count, to);
    totals += count;
  }
}

}  // namespace hedgerow::cpu
#endif
