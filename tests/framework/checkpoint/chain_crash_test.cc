#include <gmock/gmock.h>

#include <functional>
#include <set>

#include "framework/checkpoint/erase_keys.h"
#include "kernels/cpu/parallel.h"
#include "tests/framework/checkpoint/sample_chain.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;

struct Change {
  std::string name;
  // Starts from a full save and a delta in "model", which are the first two days of "run".
  std::function<void(FileSystem&)> make;
};

void PrintTo(const Change& change, std::ostream* out) { *out << change.name; }

Change Resuming(const std::string& name, SaveOptions options) {
  return {name, [options](FileSystem& files) {
            const SavedModel saved(files, "model");
            Scope scope = EmptySample(2);
            saved.LoadInto(scope, SavedModel::Parts::kAll);
            LiveADay(scope, 3);
            ModelWriter writer(files, "model", options);
            writer.ContinueFrom(saved.manifest().id());
            writer.Save({}, {}, scope);
          }};
}

Change Applying(const std::string& name, const std::vector<std::string>& generations) {
  return {name,
          [generations](FileSystem& files) { ApplyGenerations(files, "model", generations); }};
}

std::vector<Change> Changes() {
  return {Resuming("Delta", {.deltas = 2}),
          Resuming("FullSaveThatPrunes", {.deltas = 1}),
          Resuming("FullSaveThatKeeps", {.keep = 2}),
          Applying("ApplyDeltas", {PathOf("run", 3), PathOf("run", 4)}),
          Applying("ApplyAnotherChain", {PathOf("run", 5), PathOf("run", 6)}),
          {"Merge", [](FileSystem& files) { MergeModel(files, "model", "model"); }},
          {"Erase",
           [](FileSystem& files) { EraseKeysEverywhere(files, "model", RandomKeys(6, 1), ""); }},
          {"RollBack", [](FileSystem& files) { RollBackModel(files, "model"); }}};
}

class CheckpointChainCrash : public ::testing::TestWithParam<Change> {
 protected:
  void SetUp() override {
    SaveDays(start_, "run", {.keep = 9, .deltas = 3}, 6);
    SaveDays(start_, "model", {.deltas = 1}, 2);
    const std::unique_ptr<MemoryFileSystem> files = start_.AfterPowerCut(0);
    old_ = ImageOf(*files, "model");
    Run(*files);
    new_ = ImageOf(*files, "model");
  }

  static void Run(FileSystem& files) {
    cpu::RunWithThreads(1, [&] { GetParam().make(files); });
  }

  // Throws if any kept generation is damaged.
  std::string Held(FileSystem& files) const {
    const std::vector<GenerationInfo> kept = VerifyModel(files, "model");
    const Image image = ImageOf(files, "model");
    if (kept.back().number == 2) return image == old_ && kept.size() == 2 ? "old" : "a mixture";
    return image == new_ ? "new" : "a mixture";
  }

  // Fails `failures` calls from call `first` on. Returns whether the change came that far.
  bool CheckFailing(int first, int failures) const {
    const std::unique_ptr<MemoryFileSystem> files = start_.AfterPowerCut(0);
    int calls = 0;
    files->before_call = [&](const std::string& path) {
      const int call = calls++;
      if (call >= first && call - first < failures) throw Error(path + ": no space left");
    };
    const char* otherwise = "new";
    try {
      Run(*files);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("no space left"));
      otherwise = "old";
    }
    files->before_call = nullptr;
    EXPECT_THAT(Held(*files), AnyOf("new", otherwise));
    EXPECT_THAT(Held(*files->AfterPowerCut(0)), AnyOf("new", otherwise));
    return calls > first;
  }

  MemoryFileSystem start_;
  Image old_;
  Image new_;
};

INSTANTIATE_TEST_SUITE_P(Each, CheckpointChainCrash, ::testing::ValuesIn(Changes()),
                         ::testing::PrintToStringParamName());

TEST_P(CheckpointChainCrash, FailingAnyCallLeavesTheOldStatesOrTheNew) {
  for (const int failures : {1, INT32_MAX}) {
    int first = 0;
    for (bool reached = true; reached && !HasFailure(); ++first) {
      SCOPED_TRACE(StrCat(failures, " failures from call ", first));
      cpu::RunWithThreads(1, [&] { reached = CheckFailing(first, failures); });
    }
    EXPECT_GT(first, 30);
  }
}

TEST_P(CheckpointChainCrash, APowerCutAtAnyMomentLeavesTheOldStatesOrTheNew) {
  constexpr int kCutsPerCall = 4;
  const std::unique_ptr<MemoryFileSystem> files = start_.AfterPowerCut(0);
  std::set<std::string> outcomes;
  uint64_t seed = 0;
  files->before_call = [&](const std::string& /*path*/) {
    for (int i = 0; i < kCutsPerCall; ++i) outcomes.insert(Held(*files->AfterPowerCut(++seed)));
  };
  Run(*files);
  EXPECT_THAT(outcomes, AnyOf(ElementsAre("old"), ElementsAre("new", "old")));
  EXPECT_EQ(Held(*files->AfterPowerCut(0)), "new");
}

TEST_P(CheckpointChainCrash, AReaderSeesOneWholeModelWheneverTheChangeHappens) {
  for (int change_at = 0, calls = 1; calls > change_at - 1; ++change_at) {
    const std::unique_ptr<MemoryFileSystem> files = start_.AfterPowerCut(0);
    calls = 0;
    files->before_call = [&](const std::string& /*path*/) {
      if (calls++ == change_at) Run(*files);
    };
    Image image;
    cpu::RunWithThreads(1, [&] { image = ImageOf(*files, "model"); });
    ASSERT_TRUE(image == old_ || image == new_) << change_at;
  }
}

}  // namespace
}  // namespace hedgerow::testing
