#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <set>

#include "framework/checkpoint/model_folder.h"
#include "framework/checkpoint/model_writer.h"
#include "kernels/cpu/parallel.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::SizeIs;

constexpr const char* kModel = "runs/today/model";

// The parameter says whether the folder holds a model to begin with.
class CheckpointCrash : public ::testing::TestWithParam<bool> {
 protected:
  std::unique_ptr<MemoryFileSystem> StartingDisk() const {
    auto files = std::make_unique<MemoryFileSystem>();
    if (GetParam()) Save(*files, kModel, old_);
    return files;
  }
  std::string Before() const { return GetParam() ? "old" : "none"; }

  // Throws for a damaged model.
  std::string Held(FileSystem& files) const {
    if (!checkpoint::ModelFolder(files, kModel).HasPointer()) return "none";
    const ScopeContents contents = Load(files, kModel);
    if (contents == ContentsOf(old_)) return "old";
    return contents == ContentsOf(new_) ? "new" : "a mixture";
  }

  void ExpectTheNextSaveTidiesUp(FileSystem& files) const {
    Save(files, kModel, new_);
    EXPECT_EQ(Held(files), "new");
    EXPECT_THAT(files.List(kModel), SizeIs(2));
  }

  // Fails `failures` calls from call `first` on. Returns whether the save came that far.
  bool CheckFailingSave(int first, int failures) const {
    const std::unique_ptr<MemoryFileSystem> files = StartingDisk();
    std::atomic<int> calls = 0;
    files->before_call = [&](const std::string& path) {
      const int call = calls++;
      if (call >= first && call - first < failures) throw Error(path + ": no space left");
    };
    bool saved = true;
    try {
      Save(*files, kModel, new_);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("no space left"));
      saved = false;
    }
    files->before_call = nullptr;
    for (const std::string& held : {Held(*files), Held(*files->AfterPowerCut(0))}) {
      EXPECT_THAT(held, AnyOf("new", saved ? "new" : Before()));
    }
    ExpectTheNextSaveTidiesUp(*files);
    return calls > first;
  }

  const Scope old_ = TrainedSample(1, 8, 2);
  const Scope new_ = TrainedSample(2, 8, 2);
};

INSTANTIATE_TEST_SUITE_P(FirstOrReplacing, CheckpointCrash, ::testing::Bool());

TEST_P(CheckpointCrash, FailingAnyCallLeavesTheOldModelOrTheNew) {
  // One failure is a full disk. Failing from then on is a process that was killed.
  for (const int failures : {1, INT32_MAX}) {
    int first = 0;
    for (bool reached = true; reached && !HasFailure(); ++first) {
      SCOPED_TRACE(StrCat(failures, " failures from call ", first));
      cpu::RunWithThreads(2, [&] { reached = CheckFailingSave(first, failures); });
    }
    EXPECT_GT(first, 30);
  }
}

TEST_P(CheckpointCrash, APowerCutAtAnyMomentLeavesTheOldModelOrTheNew) {
  constexpr uint64_t kCutsPerCall = 12;
  const std::unique_ptr<MemoryFileSystem> files = StartingDisk();
  std::vector<std::unique_ptr<MemoryFileSystem>> disks;
  files->before_call = [&](const std::string& /*path*/) {
    for (uint64_t i = 0; i < kCutsPerCall; ++i) disks.push_back(files->AfterPowerCut(disks.size()));
  };
  cpu::RunWithThreads(1, [&] { Save(*files, kModel, new_); });

  std::set<std::string> outcomes;
  for (const auto& disk : disks) outcomes.insert(Held(*disk));
  EXPECT_THAT(outcomes, ElementsAre("new", Before()));
  for (size_t i = 0; i < disks.size(); i += kCutsPerCall) ExpectTheNextSaveTidiesUp(*disks[i]);
  EXPECT_EQ(Held(*files->AfterPowerCut(0)), "new");
}

TEST_P(CheckpointCrash, ValuesThatAreNotFiniteAreNeverSaved) {
  const auto expect_not_saved = [&](const char* where, float* (*find)(Scope&)) {
    for (const float value : {NAN, INFINITY, -INFINITY}) {
      const std::unique_ptr<MemoryFileSystem> files = StartingDisk();
      const auto before = FilesUnder(*files, ".");
      Scope scope = TrainedSample(2);
      *find(scope) = value;
      const auto saving = [&] { Save(*files, kModel, scope); };
      EXPECT_THAT(saving, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(where)));
      EXPECT_THAT(saving, ::testing::Not(Refuses("NaN")));
      EXPECT_TRUE(FilesUnder(*files, ".") == before);
      EXPECT_THAT(files->List("."), SizeIs(GetParam() ? 1 : 0));
    }
  };
  expect_not_saved("parameter 'bias'", [](Scope& s) { return s.Get("bias").tensor().data(); });
  expect_not_saved("parameter 'w'", [](Scope& s) { return s.Get("w").tensor().data() + 5; });
  expect_not_saved("state 'steps' of the parameter 'w'",
                   [](Scope& s) { return s.Get("w").parameter().state("steps").values.data(); });
  expect_not_saved("key 77 in the table 'linear'",
                   [](Scope& s) { return See(s.Get("linear").table(), {77}).rows[0]; });
  expect_not_saved("key 77 in the table 'embedding'", [](Scope& s) {
    Table& table = s.Get("embedding").table();
    See(table, {77});
    return See(table, {77}).rows[0] + table.layout().OffsetOf("steps");
  });
}

TEST(CheckpointReader, SeesOneWholeModelWheneverAWriterReplacesIt) {
  const Scope old_model = TrainedSample(1);
  const Scope new_model = TrainedSample(2);
  std::set<bool> got_new;
  for (int swap_at = 0, calls = 1; calls > swap_at - 1; ++swap_at) {
    MemoryFileSystem files;
    Save(files, kModel, old_model);
    calls = 0;
    files.before_call = [&](const std::string& /*path*/) {
      if (calls++ == swap_at) Save(files, kModel, new_model);
    };
    ScopeContents loaded;
    cpu::RunWithThreads(1, [&] { loaded = Load(files, kModel); });
    ASSERT_THAT(loaded, AnyOf(ContentsOf(old_model), ContentsOf(new_model))) << swap_at;
    got_new.insert(loaded == ContentsOf(new_model));
  }
  EXPECT_THAT(got_new, ElementsAre(false, true));
}

TEST(CheckpointReader, ReportsAnyFailedRead) {
  MemoryFileSystem files;
  Save(files, kModel, TrainedSample(1));
  std::atomic<int> calls = 0;
  int fail_at = -1;
  files.before_call = [&](const std::string& path) {
    Require(calls++ != fail_at, path, ": input/output error");
  };
  Load(files, kModel);
  const int total = calls;
  for (fail_at = 0; fail_at < total; ++fail_at) {
    calls = 0;
    EXPECT_THAT([&] { Load(files, kModel); }, Refuses(kModel, "input/output error")) << fail_at;
  }
}

}  // namespace
}  // namespace hedgerow::testing
