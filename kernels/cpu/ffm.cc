#include "kernels/cpu/ffm.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

namespace hedgerow::cpu {
namespace {

// One example, at the columns of each vector from `column` on that fill a `Lanes`. All pairs across
// two fields are one product of two sums, so the cost grows with items x fields, not items^2.
template <typename Lanes>
class ExampleStrip {
 public:
  ExampleStrip(const FieldAwareRows& x, int64_t example, int64_t column)
      : rows_(x.rows),
        offsets_(x.bags.offsets + example * x.fields),
        fields_(x.fields),
        size_(x.size),
        column_(column) {}

  Lanes Pairs() const {
    Lanes total = {};
    for (int64_t f = 0; f < fields_; ++f) {
      Lanes pairs = {};
      for (int64_t g = 0; g < f; ++g) pairs += Sum(f, g) * Sum(g, f);
      Lanes earlier = {};
      for (int64_t i = offsets_[f]; i < offsets_[f + 1]; ++i) {
        pairs += Vector(i, f) * earlier;
        earlier += Vector(i, f);
      }
      total += pairs;
    }
    return total;
  }

  void StoreGradients(float out_grad, float* rows_grad) const {
    for (int64_t f = 0; f < fields_; ++f) {
      for (int64_t g = 0; g < fields_; ++g) {
        const Lanes partners = Sum(g, f);
        for (int64_t i = offsets_[f]; i < offsets_[f + 1]; ++i) {
          const Lanes gradient = (f == g ? partners - Vector(i, f) : partners) * out_grad;
          std::memcpy(rows_grad + Position(i, g), &gradient, sizeof(gradient));
        }
      }
    }
  }

 private:
  int64_t Position(int64_t item, int64_t towards) const {
    return (item * fields_ + towards) * size_ + column_;
  }

  Lanes Vector(int64_t item, int64_t towards) const {
    Lanes vector = {};
    std::memcpy(&vector, rows_ + Position(item, towards), sizeof(vector));
    return vector;
  }

  Lanes Sum(int64_t field, int64_t towards) const {
    Lanes sum = {};
    for (int64_t i = offsets_[field]; i < offsets_[field + 1]; ++i) sum += Vector(i, towards);
    return sum;
  }

  const float* rows_;
  const int64_t* offsets_;
  int64_t fields_;
  int64_t size_;
  int64_t column_;
};

// Calls visit(example, strip) for all strips of each example, in order.
template <typename Visit>
void ForEachExampleStrip(const FieldAwareRows& x, const Visit& visit) {
  const int64_t grain = RowsPerTask(x.fields * x.fields * x.size / 2);
  ParallelBlocks(x.bags.count / x.fields, grain, [&](int64_t begin, int64_t end) {
    for (int64_t e = begin; e < end; ++e) {
      int64_t column = 0;
      for (; column + 4 <= x.size; column += 4) visit(e, ExampleStrip<FloatQuad>(x, e, column));
      for (; column < x.size; ++column) visit(e, ExampleStrip<float>(x, e, column));
    }
  });
}

float AddLanes(float value) { return value; }
float AddLanes(FloatQuad quad) { return (quad[0] + quad[1]) + (quad[2] + quad[3]); }

}  // namespace

void FfmInteraction(const FieldAwareRows& x, float* out) {
  std::fill_n(out, x.bags.count / x.fields, 0.0F);
  ForEachExampleStrip(x, [&](int64_t e, const auto& strip) { out[e] += AddLanes(strip.Pairs()); });
}

void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad) {
  ForEachExampleStrip(
      x, [&](int64_t e, const auto& strip) { strip.StoreGradients(out_grad[e], rows_grad); });
}

}  // namespace hedgerow::cpu
