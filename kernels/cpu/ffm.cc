#include "kernels/cpu/ffm.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

namespace hedgerow::cpu {
namespace {

// One example, at the columns of each vector from `column` on that fill a `Lanes`. All pairs across
// two fields are one product of two sums, so the cost grows with items x fields, not items^2.
template <typename Lanes, bool kPlain>
class ExampleStrip {
 public:
  ExampleStrip(const FieldAwareRows& x, int64_t example, int64_t column)
      : items_(x.items),
        offsets_(x.bags.offsets + example * x.fields),
        sole_rows_(kPlain ? x.sole_rows + example * x.fields : nullptr),
        fields_(x.fields),
        size_(x.items.width / x.fields),
        column_(column) {}

  Lanes Pairs() const {
    Lanes total = {};
    for (int64_t f = 0; f < fields_; ++f) {
      Lanes pairs = {};
      for (int64_t g = 0; g < f; ++g) pairs += Sum(f, g) * Sum(g, f);
      Lanes earlier = {};
      for (int64_t i = offsets_[f]; !kPlain && i < offsets_[f + 1]; ++i) {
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
          std::memcpy(rows_grad + i * items_.width + Column(g), &gradient, sizeof(gradient));
        }
      }
    }
  }

  // Adds the gradient of the row that one item of field `f` was read from.
  void AddGradient(int64_t item, int64_t f, float out_grad, float* row_grad) const {
    const float weight = math::WeightOf(items_.weights, item);
    const auto add = [&](int64_t g, Lanes partners) {
      Lanes sum = Load(row_grad + Column(g));
      sum += kPlain ? partners * out_grad : partners * out_grad * weight;
      std::memcpy(row_grad + Column(g), &sum, sizeof(sum));
    };
    for (int64_t g = 0; g < f; ++g) add(g, Sum(g, f));
    if (!kPlain) add(f, Sum(f, f) - Vector(item, f));
    for (int64_t g = f + 1; g < fields_; ++g) add(g, Sum(g, f));
  }

 private:
  static Lanes Load(const float* from) {
    Lanes lanes = {};
    std::memcpy(&lanes, from, sizeof(lanes));
    return lanes;
  }

  int64_t Column(int64_t towards) const { return towards * size_ + column_; }

  Lanes Vector(int64_t item, int64_t towards) const {
    const int64_t row = items_.index != nullptr ? items_.index[item] : item;
    if (row < 0) return Lanes{};
    const Lanes vector = Load(items_.rows + row * items_.width + Column(towards));
    return kPlain ? vector : vector * math::WeightOf(items_.weights, item);
  }

  Lanes Sum(int64_t field, int64_t towards) const {
    if (kPlain) return Load(sole_rows_[field] + Column(towards));
    Lanes sum = {};
    for (int64_t i = offsets_[field]; i < offsets_[field + 1]; ++i) sum += Vector(i, towards);
    return sum;
  }

  Items items_;
  const int64_t* offsets_;
  const float* const* sole_rows_;
  int64_t fields_;
  int64_t size_;
  int64_t column_;
};

template <bool kPlain, typename Visit>
void ForEachStripOf(const FieldAwareRows& x, int64_t example, const Visit& visit) {
  const int64_t size = x.items.width / x.fields;
  int64_t column = 0;
  for (; column + 4 <= size; column += 4)
    visit(ExampleStrip<FloatQuad, kPlain>(x, example, column));
  for (; column < size; ++column) visit(ExampleStrip<float, kPlain>(x, example, column));
}

// Calls `visit` for all strips of an example, in order.
template <typename Visit>
void ForEachStripOf(const FieldAwareRows& x, int64_t example, const Visit& visit) {
  x.sole_rows != nullptr ? ForEachStripOf<true>(x, example, visit)
                         : ForEachStripOf<false>(x, example, visit);
}

template <typename Visit>
void ForEachExampleStrip(const FieldAwareRows& x, const Visit& visit) {
  const int64_t grain = RowsPerTask(x.fields * x.items.width / 2);
  ParallelBlocks(x.bags.count / x.fields, grain, [&](int64_t begin, int64_t end) {
    for (int64_t e = begin; e < end; ++e)
      ForEachStripOf(x, e, [&](const auto& strip) { visit(e, strip); });
  });
}

float AddLanes(float value) { return value; }
float AddLanes(FloatQuad quad) { return (quad[0] + quad[1]) + (quad[2] + quad[3]); }

}  // namespace

const float* const* SoleRows::Of(const Items& items, Bags bags) {
  zeros_.resize(items.width);
  rows_.resize(bags.count);
  for (int64_t b = 0; b < bags.count; ++b) {
    const int64_t item = bags.offsets[b];
    const int64_t size = bags.offsets[b + 1] - item;
    if (size > 1 || (size == 1 && math::WeightOf(items.weights, item) != 1)) return nullptr;
    const int64_t row = size == 0 ? -1 : items.index != nullptr ? items.index[item] : item;
    rows_[b] = row < 0 ? zeros_.data() : items.rows + row * items.width;
  }
  return rows_.data();
}

void FfmInteraction(const FieldAwareRows& x, float* out) {
  std::fill_n(out, x.bags.count / x.fields, 0.0F);
  ForEachExampleStrip(x, [&](int64_t e, const auto& strip) { out[e] += AddLanes(strip.Pairs()); });
}

void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad) {
  ForEachExampleStrip(
      x, [&](int64_t e, const auto& strip) { strip.StoreGradients(out_grad[e], rows_grad); });
}

void FfmRowGrad(const FieldAwareRows& x, std::span<const int32_t> occurrences,
                const int32_t* bag_of, const float* out_grad, float* row_grad) {
  std::fill_n(row_grad, x.items.width, 0.0F);
  const auto fields = static_cast<int32_t>(x.fields);
  for (const int32_t item : occurrences) {
    const int32_t example = bag_of[item] / fields;
    ForEachStripOf(x, example, [&](const auto& strip) {
      strip.AddGradient(item, bag_of[item] % fields, out_grad[example], row_grad);
    });
  }
}

}  // namespace hedgerow::cpu
