#include <algorithm>
#include <map>
#include <utility>

#include "data/batching/shuffler.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::AnyOf;
using Order = std::vector<int>;

TEST(Shuffler, MakesEveryOrderEquallyLikelyWhenAllFit) {
  std::map<std::string, int> counts;
  for (uint64_t seed = 0; seed < 2400; ++seed) {
    Shuffler shuffler(3, seed, 0);
    RecordChunk chunk;
    for (const char* record : {"a", "b", "c"}) shuffler.Add(record, {}, nullptr, chunk);
    while (shuffler.held() > 0) shuffler.Drain(chunk);
    std::string order;
    for (const RecordChunk::Record& record : chunk.records()) order += record.text;
    ++counts[order];
  }
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 400, 75) << order;
}

// Two files of 60 and 40 examples, each with a key of its own.
class SamplingOnThreads : public ::testing::Test {
 protected:
  SamplingOnThreads() {
    std::string log;
    for (int i = 0; i < 100; ++i) {
      log += CriteoLine({{14, StrCat(i)}});
      if (i == 59 || i == 99) folder_.Write(StrCat(i), std::exchange(log, ""));
    }
    const std::vector<uint64_t> keys = ReadFiles(folder_.Path()).keys;
    for (size_t i = 0; i < 100; ++i) numbers_[keys[i * 26]] = static_cast<int>(i);
  }

  Order Read(const Sampling& sampling, const DataPosition& start = {}, int64_t batch_size = 7) {
    const std::vector<uint64_t> keys =
        ReadFiles(folder_.Path(), {.batch_size = batch_size, .start = start, .sampling = sampling})
            .keys;
    Order order;
    for (size_t i = 0; i < keys.size(); i += 26) order.push_back(numbers_.at(keys[i]));
    return order;
  }

  static Order Sorted(Order order) {
    std::ranges::sort(order);
    return order;
  }

 private:
  TempFolder folder_;
  std::map<uint64_t, int> numbers_;
};

TEST_F(SamplingOnThreads, ShufflingGivesEachExampleOnceAndLooksNoFurtherThanItsBuffer) {
  const Order plain = Read({});
  for (const int buffer : {2, 30, 100, INT32_MAX}) {
    const Order order = Read({buffer});
    EXPECT_NE(order, plain);
    EXPECT_EQ(Sorted(order), plain);
    for (int i = 0; i < std::ssize(order); ++i) EXPECT_LT(order[i] - i, buffer);
  }
}

TEST_F(SamplingOnThreads, TheOrderDependsOnTheSeedAndNotOnThreadsOrBatches) {
  const Order expected = Read({30}, {.shuffle_seed = 5});
  EXPECT_NE(Read({30}, {.shuffle_seed = 6}), expected);
  for (const int threads : {1, 2, 7}) {
    cpu::RunWithThreads(threads, [&] { EXPECT_EQ(Read({30}, {0, 0, 5}, threads), expected); });
  }
}

TEST_F(SamplingOnThreads, AShuffledPassResumesAnywhere) {
  const Order whole = Read({30}, {0, 0, 5});
  for (const int done : {1, 30, 70, 71, 100}) {
    EXPECT_EQ(Read({30}, {0, done, 5}), Order(whole.begin() + done, whole.end()));
  }
}

TEST_F(SamplingOnThreads, HoldingOutSplitsEachFileWhateverTheOrder) {
  const Order held = Read({.holdout = 0.2, .only_held_out = true});
  EXPECT_THAT(std::ranges::count_if(held, [](int i) { return i < 60; }), AnyOf(11, 12, 13));
  EXPECT_THAT(held.size(), AnyOf(19, 20, 21));
  Order all = Read({.shuffle_buffer = 30, .holdout = 0.2}, {.shuffle_seed = 9});
  all.append_range(held);
  EXPECT_EQ(Sorted(all), Read({}));
  EXPECT_THAT([&] { Read({.holdout = 1e-4, .only_held_out = true}); }, Refuses("none is held out"));
  EXPECT_THAT([&] { Read({.holdout = 0.9999}); }, Refuses("none is left"));
}

}  // namespace
}  // namespace hedgerow::testing
