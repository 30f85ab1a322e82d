#include "kernels/cuda/fm.h"

#include "kernels/cuda/group_tree.h"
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

}  // namespace

void FmInteraction(const math::Items& items, const Bags& bags, Array<float>& scratch, float* out,
                   float* sums) {
  const bool wide = IsAlignedForWidePacks({items.rows, sums}, {items.width});
  (wide ? InteractPacks<kWide> : InteractPacks<1>)(items, bags, scratch, out, sums);
}

void ScalePairs(const Bags& bags, float partners, const float* x, float* out) {
  Launch(
      {bags.count}, HEDGEROW_BODY(int64_t bag) {
        out[bag] = x[bag] * math::PairScale(partners, bags.End(bag) - bags.Begin(bag));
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

}  // namespace hedgerow::gpu
