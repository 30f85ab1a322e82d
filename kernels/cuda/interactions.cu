#include "kernels/cuda/interactions.h"

#include "kernels/cuda/group_tree.h"
#include "kernels/cuda/launch.h"
#include "kernels/math/labels.h"
#include "kernels/math/pairs.h"

namespace hedgerow::gpu {
namespace {

// Each item is multiplied by the sum of those before it, as on the CPU.
template <int kLanes>
void InteractPacks(const math::Items& items, const Bags& bags, Array<float>& scratch, float* out,
                   float* sums) {
  const int64_t parts = items.width / kLanes;
  float* partials = scratch.Reserve(bags.count * parts);
  Launch(
      {bags.count}, parts, HEDGEROW_BODY(int64_t bag, int64_t part) {
        const int64_t column = part * kLanes;
        Pack<kLanes> sum = {};
        float pairs = 0;
        ForEachInOrder<kLanes>(
            bags.Begin(bag), bags.End(bag),
            [&](int64_t i) { return LoadItem<kLanes>(items, i, column); },
            [&](const Pack<kLanes>& item) {
              for (int i = 0; i < kLanes; ++i) {
                pairs = fmaf(item.lane[i], sum.lane[i], pairs);
                sum.lane[i] += item.lane[i];
              }
            });
        if (sums != nullptr) Store(sums + bag * items.width + column, sum);
        partials[bag * parts + part] = pairs;
      });
  Launch(
      {bags.count}, HEDGEROW_BODY(int64_t bag) {
        Store(out + bag, SumInOrder<1>(bag * parts, (bag + 1) * parts,
                                       [&](int64_t i) { return Load<1>(partials + i); }));
      });
}

struct FmTerms {
  FmBackward of;

  template <int kLanes>
  HEDGEROW_DEVICE Pack<kLanes> At(int64_t row, int64_t item, int64_t column) const {
    const int64_t bag = of.bags.BagOf(item);
    Pack<kLanes> others = Load<kLanes>(of.sums + bag * of.width + column);
    const Pack<kLanes> own = Load<kLanes>(of.rows + row * of.width + column);
    for (int i = 0; i < kLanes; ++i) others.lane[i] -= own.lane[i];
    return Scaled(others, of.out_grad[bag]);
  }
};

template <int kLanes>
void StoreTerms(const FmTerms& terms, float* out) {
  Launch(
      {terms.of.bags.items}, terms.of.width / kLanes, HEDGEROW_BODY(int64_t i, int64_t part) {
        const int64_t column = part * kLanes;
        Store(out + i * terms.of.width + column, terms.At<kLanes>(i, i, column));
      });
}

// One number of an item's vector for the field `towards`.
HEDGEROW_DEVICE float Towards(const FieldAwareRows& x, int64_t item, int64_t towards,
                              int64_t column) {
  return x.rows[(item * x.fields + towards) * x.size + column];
}

HEDGEROW_DEVICE float SumTowards(const FieldAwareRows& x, int64_t bag, int64_t towards,
                                 int64_t column) {
  float sum = 0;
  for (int64_t i = x.bags.Begin(bag); i < x.bags.End(bag); ++i) {
    sum += Towards(x, i, towards, column);
  }
  return sum;
}

// The pairs within one field of an example, and with the fields before it.
HEDGEROW_DEVICE float PairsOfField(const FieldAwareRows& x, int64_t bag, int64_t column) {
  const int64_t f = bag % x.fields;
  float pairs = 0;
  for (int64_t g = 0; g < f; ++g) {
    pairs += SumTowards(x, bag, g, column) * SumTowards(x, bag - f + g, f, column);
  }
  float earlier = 0;
  for (int64_t i = x.bags.Begin(bag); i < x.bags.End(bag); ++i) {
    pairs += Towards(x, i, f, column) * earlier;
    earlier += Towards(x, i, f, column);
  }
  return pairs;
}

}  // namespace

void FmInteraction(const math::Items& items, const Bags& bags, Array<float>& scratch, float* out,
                   float* sums) {
  const bool wide = IsAlignedForWidePacks({items.rows, sums}, {items.width});
  (wide ? InteractPacks<kWide> : InteractPacks<1>)(items, bags, scratch, out, sums);
}

void ScalePairs(const Bags& bags, math::PairScale scale, const float* x, float* out) {
  Launch(
      {bags.count}, HEDGEROW_BODY(int64_t bag) {
        out[bag] = x[bag] * scale.Of(bags.End(bag) - bags.Begin(bag));
      });
}

void FmInteractionGrad(const FmBackward& backward, float* items_grad) {
  const bool wide =
      IsAlignedForWidePacks({backward.rows, backward.sums, items_grad}, {backward.width});
  (wide ? StoreTerms<kWide> : StoreTerms<1>)({backward}, items_grad);
}

void FmRowsGrad(const FmBackward& backward, const Groups& groups, GroupScratch& scratch,
                float* rows_grad) {
  const bool wide =
      IsAlignedForWidePacks({backward.rows, backward.sums, rows_grad}, {backward.width});
  const auto sum = wide ? SumTermsOfGroups<kWide, FmTerms> : SumTermsOfGroups<1, FmTerms>;
  sum({backward}, backward.width, groups, scratch, rows_grad);
}

void PairwiseDots(const math::Vectors& x, float* out) {
  Launch(
      {x.examples * x.count}, x.count, HEDGEROW_BODY(int64_t row, int64_t j) {
        const int64_t i = row % x.count;
        if (j >= i) return;
        const float* a = x.data + row * x.width;
        const float* b = x.data + (row - i + j) * x.width;
        float dot = 0;
        for (int64_t c = 0; c < x.width; ++c) dot = fmaf(a[c], b[c], dot);
        out[row / x.count * math::PairCount(x.count) + math::PairIndex(i, j)] = dot;
      });
}

void PairwiseDotsGrad(const math::Vectors& x, const float* out_grad, float* x_grad) {
  Launch(
      {x.examples * x.count}, x.width, HEDGEROW_BODY(int64_t row, int64_t column) {
        const int64_t i = row % x.count;
        const float* grads = out_grad + row / x.count * math::PairCount(x.count);
        float sum = 0;
        for (int64_t j = 0; j < x.count; ++j) {
          if (j == i) continue;
          sum = fmaf(x.data[(row - i + j) * x.width + column], grads[math::PairIndex(i, j)], sum);
        }
        x_grad[row * x.width + column] = sum;
      });
}

void FfmInteraction(const FieldAwareRows& x, int64_t examples, Array<float>& scratch, float* out) {
  const int64_t parts = x.fields * x.size;
  float* partials = scratch.Reserve(examples * parts);
  Launch(
      {x.bags.count}, x.size, HEDGEROW_BODY(int64_t bag, int64_t column) {
        partials[bag * x.size + column] = PairsOfField(x, bag, column);
      });
  Launch(
      {examples}, HEDGEROW_BODY(int64_t e) {
        float sum = 0;
        for (int64_t i = 0; i < parts; ++i) sum += partials[e * parts + i];
        out[e] = sum;
      });
}

void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad) {
  const int64_t width = x.fields * x.size;
  Launch(
      {x.bags.items}, width, HEDGEROW_BODY(int64_t item, int64_t at) {
        const int64_t bag = x.bags.BagOf(item);
        const int64_t f = bag % x.fields;
        const int64_t g = at / x.size;
        float partners = SumTowards(x, bag - f + g, f, at % x.size);
        if (f == g) partners -= x.rows[item * width + at];
        rows_grad[item * width + at] = partners * out_grad[bag / x.fields];
      });
}

void HashBags(const uint64_t* keys, const Bags& bags, uint64_t* out) {
  Launch(
      {bags.count}, HEDGEROW_BODY(int64_t bag) {
        out[bag] = math::HashOfKeys(keys, bags.Begin(bag), bags.End(bag));
      });
}

}  // namespace hedgerow::gpu
