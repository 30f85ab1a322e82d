#include "kernels/cpu/unique.h"

#include <map>
#include <optional>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

struct Grouping {
  std::vector<uint64_t> keys;
  std::vector<int32_t> index;
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> order;
};

Grouping PlainUnique(const std::vector<uint64_t>& ids, std::optional<uint64_t> padding) {
  Grouping result;
  std::map<uint64_t, std::vector<int32_t>> positions;
  for (int32_t i = 0; i < std::ssize(ids); ++i) {
    if (ids[i] == padding) continue;
    if (!positions.contains(ids[i])) result.keys.push_back(ids[i]);
    positions[ids[i]].push_back(i);
  }
  result.index.assign(ids.size(), cpu::kNoRow);
  for (int32_t j = 0; j < std::ssize(result.keys); ++j) {
    for (const int32_t i : positions[result.keys[j]]) {
      result.index[i] = j;
      result.order.push_back(i);
    }
    result.offsets.push_back(static_cast<int32_t>(result.order.size()));
  }
  return result;
}

// The scratch is kept between the checks of a test, as it is between batches.
class UniqueKernel : public ::testing::Test {
 protected:
  void Check(const std::vector<uint64_t>& ids, std::optional<uint64_t> padding) {
    const Grouping expected = PlainUnique(ids, padding);
    const int64_t n = std::ssize(ids);
    SCOPED_TRACE(n);
    for (const bool ordered : {false, true}) {
      Guarded input(ids);
      Guarded<uint64_t> keys(n);
      Guarded<int32_t> index(n);
      Guarded<int32_t> offsets(n + 1);
      Guarded<int32_t> order(std::ssize(expected.order));
      const cpu::UniqueOutput out{keys.data(), index.data(), offsets.data(),
                                  ordered ? order.data() : nullptr};
      const int64_t distinct = cpu::Unique(input.data(), n, padding, out, scratch_);
      EXPECT_EQ(std::vector(out.keys, out.keys + distinct), expected.keys);
      EXPECT_EQ(index.Values(), expected.index);
      EXPECT_EQ(std::vector(out.offsets, out.offsets + distinct + 1), expected.offsets);
      if (ordered) {
        EXPECT_EQ(order.Values(), expected.order);
      }
    }
  }

 private:
  cpu::UniqueScratch scratch_;
};

TEST_F(UniqueKernel, MatchesTheReferenceFromAllEqualToAllDistinct) {
  for (const int32_t range : {1, 10, 5000, INT32_MAX}) {
    for (const int64_t n : kAwkwardSizes) {
      const std::vector<int32_t> drawn = RandomIndices(n, 1, 0, range);
      Check({drawn.begin(), drawn.end()}, range < 5000 ? std::optional<uint64_t>(0) : std::nullopt);
    }
  }
}

TEST_F(UniqueKernel, ReservesNoKey) {
  const std::vector<uint64_t> ids = {0, UINT64_MAX, 1ULL << 63, 1ULL << 32, 0, UINT64_MAX, 1};
  Check(ids, std::nullopt);
  Check(ids, 0);
  Check(ids, UINT64_MAX);
}

TEST_F(UniqueKernel, TellsApartKeysThatDifferOnlyInTheirHighBits) {
  std::vector<uint64_t> ids(3000);
  for (uint64_t i = 0; i < ids.size(); ++i) ids[i] = i % 2048 << 53;
  Check(ids, std::nullopt);
}

}  // namespace
}  // namespace hedgerow::testing
