#include <random>

#include "kernels/cpu/unique.h"
#include "kernels/cuda/groups.h"
#include "tests/gpu/harness.h"

namespace hedgerow::testing {
namespace {

// Small ids are hot, and two of them have all bits set or clear.
std::vector<uint64_t> SkewedIds(int64_t n, double range) {
  std::mt19937_64 random(n);
  std::uniform_real_distribution<double> exponent;
  std::vector<uint64_t> ids(n);
  for (uint64_t& id : ids) id = static_cast<uint64_t>(std::pow(range, exponent(random))) - 2;
  return ids;
}

class GpuGroupsTest : public GpuTest {
 protected:
  // Deduplicates the first `count` ids.
  gpu::Groups Group(const std::vector<uint64_t>& ids, int32_t count,
                    std::optional<uint64_t> padding, bool ordered = true) {
    const int64_t n = std::ssize(ids);
    gpu::Unique(ids_.Upload(ids), {n, id_count_.Upload({&count, 1})}, padding,
                {keys_.Reserve(n), index_.Reserve(n), offsets_.Reserve(n + 1),
                 ordered ? order_.Reserve(n) : nullptr, key_count_.Reserve(1)},
                unique_scratch_);
    return {{n, key_count_.data()}, n, index_.data(), offsets_.data(), order_.data()};
  }

  void ExpectGroupsOfCpu(const std::vector<uint64_t>& ids, int32_t count,
                         std::optional<uint64_t> padding, bool ordered) {
    const int64_t n = std::ssize(ids);
    std::vector<uint64_t> keys(n);
    std::vector<int32_t> index(n, cpu::kNoRow);
    std::vector<int32_t> offsets(n + 1);
    std::vector<int32_t> order(n);
    cpu::UniqueScratch scratch;
    keys.resize(cpu::Unique(ids.data(), count, padding,
                            {keys.data(), index.data(), offsets.data(), order.data()}, scratch));
    order.resize(offsets[keys.size()]);
    std::fill(offsets.begin() + std::ssize(keys), offsets.end(), order.size());

    const gpu::Groups groups = Group(ids, count, padding, ordered);
    EXPECT_EQ(Download(keys_.data(), gpu::Fetch(groups.keys.count)), keys);
    EXPECT_EQ(Download(groups.index, n), index);
    EXPECT_EQ(Download(groups.offsets, n + 1), offsets);
    if (!ordered) return;
    EXPECT_EQ(Download(groups.order, std::ssize(order)), order);
  }

  // A row for each key, with the padding 0.
  std::vector<float> Sum(const std::vector<uint64_t>& ids, const std::vector<float>& rows) {
    const int64_t width = std::ssize(rows) / std::ssize(ids);
    const gpu::Groups groups = Group(ids, static_cast<int32_t>(ids.size()), 0);
    gpu::SumGroups(rows_.Upload(rows), width, groups, sum_scratch_,
                   sums_.Reserve(std::ssize(rows)));
    return Download(sums_.data(), gpu::Fetch(groups.keys.count) * width);
  }

 private:
  gpu::Array<uint64_t> ids_, keys_;
  gpu::Array<int32_t> id_count_, key_count_, index_, offsets_, order_;
  gpu::Array<float> rows_, sums_;
  gpu::UniqueScratch unique_scratch_;
  gpu::GroupScratch sum_scratch_;
};

TEST_F(GpuGroupsTest, UniqueGivesWhatTheCpuGives) {
  for (const int32_t n : {0, 1, 2, 255, 256, IsSimulated() ? 8200 : 1 << 20}) {
    for (const double range : {1.0, 1e3, 1e18}) {
      SCOPED_TRACE(StrCat(n, " ids below ", range));
      const std::vector<uint64_t> ids = SkewedIds(n, range);
      for (const bool ordered : {true, false}) {
        ExpectGroupsOfCpu(ids, n, std::nullopt, ordered);
        if (!IsSimulated() || n < 1000) ExpectGroupsOfCpu(ids, n - n / 3, UINT64_MAX, ordered);
      }
    }
  }
}

// Whole numbers add up exactly, in any order. The sizes lie about those of the tree's levels.
TEST_F(GpuGroupsTest, SumsCountEveryOccurrenceOnce) {
  const std::vector<size_t> sizes = {
      1, 32, 33, 5, 64, 65, 2080, 31, 2081, IsSimulated() ? 4200U : 1000000U, 2113, 32};
  std::vector<uint64_t> ids;
  for (size_t key = 0; key < sizes.size(); ++key) ids.insert(ids.end(), sizes[key], key);
  std::shuffle(ids.begin(), ids.end(), std::mt19937(1));
  for (const size_t width : {1, 3, IsSimulated() ? 4 : 32}) {
    std::vector<float> rows(ids.size() * width);
    std::vector<float> expected((sizes.size() - 1) * width);
    std::map<uint64_t, size_t> places;
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = static_cast<float>(i % 7 + 1);
      if (ids[i / width] == 0) continue;
      const size_t place = places.emplace(ids[i / width], places.size()).first->second;
      expected[place * width + i % width] += rows[i];
    }
    EXPECT_EQ(Sum(ids, rows), expected) << "width " << width;
  }
}

TEST_F(GpuGroupsTest, AKeysSumDoesNotDependOnTheOtherKeys) {
  std::vector<uint64_t> ids(2500, 7);
  std::vector<float> rows(ids.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = std::sin(static_cast<float>(i * i));
  const float alone = Sum(ids, rows).back();
  for (const size_t others : {1, 30, 2100}) {
    ids.insert(ids.begin(), others, others);
    rows.insert(rows.begin(), others, 0.1F);
    EXPECT_EQ(Sum(ids, rows).back(), alone);
  }
}

}  // namespace
}  // namespace hedgerow::testing
