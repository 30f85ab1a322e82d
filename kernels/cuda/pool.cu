#include "kernels/cuda/pool.h"

#include "kernels/cuda/group_tree.h"

namespace hedgerow::gpu {
namespace {

template <int kLanes>
void GatherPacks(const math::Items& items, int64_t n, float* out) {
  Launch(
      {n}, items.width / kLanes, HEDGEROW_BODY(int64_t i, int64_t part) {
        const int64_t column = part * kLanes;
        const int32_t row = items.index[i];
        Pack<kLanes> pack = {};
        if (row >= 0) pack = Load<kLanes>(items.rows + row * items.width + column);
        Store(out + i * items.width + column, pack);
      });
}

template <int kLanes>
void SumBagPacks(math::PoolMode mode, const math::Items& items, const Bags& bags, float* out) {
  Launch(
      {bags.count}, items.width / kLanes, HEDGEROW_BODY(int64_t bag, int64_t part) {
        const int64_t column = part * kLanes;
        const int64_t begin = bags.Begin(bag);
        const int64_t end = bags.End(bag);
        const Pack<kLanes> sum = SumInOrder<kLanes>(
            begin, end, [&](int64_t i) { return LoadItem<kLanes>(items, i, column); });
        Store(out + bag * items.width + column, Scaled(sum, math::BagFactor(mode, end - begin)));
      });
}

// Either output may be null.
void FindLargest(const math::Items& items, const Bags& bags, float* values, int32_t* places) {
  Launch(
      {bags.count}, items.width, HEDGEROW_BODY(int64_t bag, int64_t column) {
        const int64_t begin = bags.Begin(bag);
        const int64_t end = bags.End(bag);
        const int64_t item = begin == end ? -1 : math::LargestItem(items, begin, end, column);
        const int64_t at = bag * items.width + column;
        if (values != nullptr) values[at] = item < 0 ? 0 : math::ValueOf(items, item, column);
        if (places != nullptr) places[at] = static_cast<int32_t>(item);
      });
}

HEDGEROW_DEVICE float FactorOfBag(math::PoolMode mode, const Bags& bags, int64_t bag) {
  return math::BagFactor(mode, bags.End(bag) - bags.Begin(bag));
}

struct BagRows {
  const float* rows;
  int64_t width;
  Bags bags;
  const float* factors;

  template <int kLanes>
  HEDGEROW_DEVICE Pack<kLanes> At(int32_t /*group*/, int32_t item, int64_t column) const {
    return Scaled(Load<kLanes>(rows + bags.BagOf(item) * width + column),
                  math::WeightOf(factors, item));
  }
};

bool HoldOneItemEach(const Bags& bags) { return bags.offsets == nullptr && bags.length == 1; }

}  // namespace

void MapItemsToBags(const Bags& bags, int32_t* bag_of) {
  Launch(
      {bags.items}, HEDGEROW_BODY(int64_t item) {
        int64_t low = 0;
        for (int64_t high = bags.count; high - low > 1;) {
          const int64_t middle = (low + high) / 2;
          (bags.offsets[middle] <= item ? low : high) = middle;
        }
        bag_of[item] = static_cast<int32_t>(low);
      });
}

void Gather(const math::Items& items, int64_t n, float* out) {
  const bool wide = IsAlignedForWidePacks({items.rows, out}, {items.width});
  (wide ? GatherPacks<kWide> : GatherPacks<1>)(items, n, out);
}

void Pool(math::PoolMode mode, const math::Items& items, const Bags& bags, float* out) {
  if (HoldOneItemEach(bags) && items.index != nullptr && items.weights == nullptr) {
    return Gather(items, bags.count, out);
  }
  if (mode == math::PoolMode::kMax) return FindLargest(items, bags, out, nullptr);
  const bool wide = IsAlignedForWidePacks({items.rows, out}, {items.width});
  (wide ? SumBagPacks<kWide> : SumBagPacks<1>)(mode, items, bags, out);
}

void PoolGrad(math::PoolMode mode, const math::Items& items, const Bags& bags,
              const float* out_grad, Array<int32_t>& scratch, float* rows_grad,
              float* weights_grad) {
  const int64_t width = items.width;
  int32_t* largest = mode == math::PoolMode::kMax ? scratch.Reserve(bags.count * width) : nullptr;
  if (largest != nullptr) FindLargest(items, bags, nullptr, largest);
  Launch(
      {rows_grad != nullptr ? bags.items : 0}, width, HEDGEROW_BODY(int64_t i, int64_t column) {
        const int64_t bag = bags.BagOf(i);
        const int64_t at = bag * width + column;
        const float factor = FactorOfBag(mode, bags, bag) * math::WeightOf(items.weights, i);
        rows_grad[i * width + column] =
            largest == nullptr || largest[at] == i ? out_grad[at] * factor : 0;
      });
  Launch(
      {weights_grad != nullptr ? bags.items : 0}, HEDGEROW_BODY(int64_t i) {
        const int64_t bag = bags.BagOf(i);
        float dot = 0;
        for (int64_t column = 0; column < width; ++column) {
          const int64_t at = bag * width + column;
          if (largest == nullptr || largest[at] == i)
            dot += out_grad[at] * items.rows[i * width + column];
        }
        weights_grad[i] = dot * FactorOfBag(mode, bags, bag);
      });
}

void ItemFactors(math::PoolMode mode, const Bags& bags, const float* weights, float* factors) {
  Launch(
      {bags.items}, HEDGEROW_BODY(int64_t i) {
        factors[i] = FactorOfBag(mode, bags, bags.BagOf(i)) * math::WeightOf(weights, i);
      });
}

void SumBagsOfGroups(const float* bag_rows, int64_t width, const Bags& bags, const float* factors,
                     const Groups& groups, GroupScratch& scratch, float* out) {
  if (HoldOneItemEach(bags) && factors == nullptr) {
    return SumGroups(bag_rows, width, groups, scratch, out);
  }
  const auto sum = IsAlignedForWidePacks({bag_rows, out}, {width})
                       ? SumTermsOfGroups<kWide, BagRows>
                       : SumTermsOfGroups<1, BagRows>;
  sum({bag_rows, width, bags, factors}, width, groups, scratch, out);
}

}  // namespace hedgerow::gpu
