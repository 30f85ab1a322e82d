#include <gmock/gmock.h>

#include <chrono>
#include <mutex>
#include <random>
#include <set>

#include "data/batching/batch_stream.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/data/tables.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/packing.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// All that a caller can see of one pass.
struct SeenPass {
  std::vector<std::string> batches;
  std::vector<DataPosition> positions;
  std::string error;
  std::set<std::string> notes;
  std::vector<std::string> notes_on_cache;
};

void DumpTensor(const LoDTensor& tensor, std::string& out) {
  if (tensor.shape().rank() == 0 || tensor.size() == 0) return;
  out.append(reinterpret_cast<const char*>(tensor.raw()), tensor.size() * SizeOf(tensor.dtype()));
  for (int level = 0; level < tensor.lod().depth(); ++level) {
    const std::vector<int64_t>& offsets = *tensor.lod()[level].offsets;
    out.append(reinterpret_cast<const char*>(offsets.data()), offsets.size() * sizeof(int64_t));
  }
}

std::string DumpBatch(const Batch& batch, std::optional<double> fraction) {
  std::string out = StrCat(batch.examples, " ", batch.day.value_or(-1), " ", fraction.value_or(-1));
  DumpTensor(batch.label, out);
  DumpTensor(batch.weight, out);
  const auto dump = [&](const Inputs<LoDTensor>& inputs) {
    for (const LoDTensor* tensor : {&inputs.dense, &inputs.sparse, &inputs.values}) {
      DumpTensor(*tensor, out);
    }
  };
  dump(batch);
  for (const Inputs<LoDTensor>& group : batch.groups) dump(group);
  for (int64_t i = 0; i < batch.examples; ++i) {
    for (size_t column = 0; column < batch.carried.columns(); ++column) {
      out.append(batch.carried.at(i, column)) += ';';
    }
  }
  return out;
}

// With enough rows, it fills three blocks.
std::string NarrowTable(int rows = 2100, int first = 0) {
  std::string text = "y,id\n";
  for (int row = first; row < first + rows; ++row) text += StrCat(row % 3 / 2, ",", row, "\n");
  return text;
}

// Its fingerprint leaves out the label that Relabelled changes.
std::string PaddedTable() {
  std::string text = "y,id,pad\n";
  for (int row = 0; row < 40; ++row) text += StrCat("0,", row, ",", std::string(10000, 'x'), "\n");
  return text;
}
std::string Relabelled(const std::string& text) { return Replaced(text, "\n0,2,", "\n1,2,"); }

class CacheThreads : public ::testing::Test {
 protected:
  CacheThreads() { PutFile(disk_, "a", NarrowTable()); }

  // `after_batch` says whether to go on.
  SeenPass Read(const std::string& cache, const std::function<bool()>& after_batch = nullptr) {
    SeenPass pass;
    std::mutex mutex;
    ReadOptions options = options_;
    options.files.cache = cache;
    options.files.note = [&](const std::string& note) {
      const std::lock_guard lock(mutex);
      if (note.contains("cache")) return pass.notes_on_cache.push_back(note);
      // Which of a file's unknown keys is met first is a matter of timing.
      pass.notes.insert(note.contains("all such keys") ? "unknown keys" : note);
    };
    std::vector<Batch> slots(threads_ == 1 ? 1 : 4);
    try {
      cpu::RunWithThreads(threads_, [&] {
        BatchStream stream(disk_, ListDataFiles(disk_, names_), schema_, options, slots,
                           [](size_t /*slot*/) {});
        while (const std::optional<size_t> slot = stream.Next()) {
          pass.batches.push_back(DumpBatch(slots[*slot], stream.Fraction()));
          pass.positions.push_back(stream.position());
          if (after_batch && !after_batch()) return;
        }
      });
    } catch (const InputError& error) {
      pass.error = error.what();
    }
    return pass;
  }

  static void ExpectSame(const SeenPass& got, const SeenPass& wanted) {
    EXPECT_EQ(got.error, wanted.error);
    EXPECT_TRUE(got.batches == wanted.batches);
    EXPECT_TRUE(got.positions == wanted.positions);
    // How far a pass has read beyond its error is a matter of timing.
    if (wanted.error.empty()) {
      EXPECT_EQ(got.notes, wanted.notes);
    }
  }

  // Gives the notes on the cache.
  std::vector<std::string> ExpectCachedIs(const SeenPass& wanted) {
    const SeenPass got = Read("c/d");
    ExpectSame(got, wanted);
    return got.notes_on_cache;
  }

  // A format's reader finds every file empty meanwhile.
  void ExpectCacheAloneGives(const SeenPass& wanted) {
    disk_.most_read_bytes = 0;
    EXPECT_THAT(ExpectCachedIs(wanted), IsEmpty());
    disk_.most_read_bytes = INT64_MAX;
  }

  void ExpectReplaced() {
    const SeenPass wanted = Read("");
    EXPECT_EQ(wanted.error, "");
    EXPECT_THAT(ExpectCachedIs(wanted), ElementsAre(HasSubstr("out of date")));
    ExpectCacheAloneGives(wanted);
    EXPECT_THAT(disk_.List(EntryFolder()), ElementsAre("examples"));
  }

  std::string EntryFolder() {
    const std::vector<std::string> names = disk_.List("c/d");
    EXPECT_EQ(names.size(), 1);
    return "c/d/" + names.at(0);
  }

  MemoryFileSystem disk_;
  std::string names_ = "a";
  proto::DataSchema schema_ =
      TableSchema(R"(column { name: "y" role: LABEL } column { name: "id" })");
  ReadOptions options_ = {.batch_size = 500};
  int threads_ = 1;
};

class RandomCacheThreads : public CacheThreads, public ::testing::WithParamInterface<int> {
 protected:
  int Draw(int count) { return static_cast<int>(random_() % count); }

  // `faults` is the number of rows in 1000 that have a bad cell.
  std::string Table(int rows, bool as_json, int faults) {
    const std::vector<std::string> names = {"y", "z", "w", "t", "x", "id", "tags", "item"};
    std::string text =
        as_json ? "" : StrCat(Draw(2) == 0 ? "An export\n" : "", Join(names, ","), "\n");
    for (int row = 0; row < rows; ++row) {
      std::vector<std::string> cells = {
          StrCat(Draw(4) / 3),
          Draw(3) == 0 ? "" : StrCat(Draw(2)),
          StrCat(Draw(4) * 0.5),
          Draw(9) == 0 ? "" : StrCat(1700000000 + row * 300 - Draw(200) / 199 * 400000),
          StrCat(Draw(1000)),
          StrCat("u", Draw(500)),
          Join(std::vector<std::string>(Draw(3), StrCat("t", Draw(9), ":", Draw(5))), "|"),
          StrCat(Draw(50))};
      if (Draw(1000) < faults) cells[Draw(5)] = "wrong";
      for (size_t i = 0; as_json && i < cells.size(); ++i) {
        cells[i] = StrCat("\"", names[i], R"(":")", cells[i], "\"");
      }
      if (as_json && row == 7) cells.emplace_back(R"("late":1)");
      text += as_json ? StrCat("{", Join(cells, ","), "}\n") : Join(cells, ",") + "\n";
    }
    return text;
  }

  void DrawFiles() {
    const int faults = Draw(2) * 3;
    names_ = Draw(2) == 0 ? "a,b" : "b,a,b";
    PutFile(disk_, "a", Packed(Table(1000 + Draw(200), Draw(4) == 0, faults), Packing(Draw(4))));
    PutFile(disk_, "b", Table(1 + Draw(100), Draw(2) == 0, faults));
  }

  // Says whether it has a time column.
  bool DrawSchema() {
    std::string text = R"(column { name: "y" role: LABEL } column { name: "id" }
                          column { name: "x" role: NUMBER transform: LOG })";
    for (const char* more : {R"(column { name: "z" role: LABEL })", "negative_rate: 0.4",
                             R"(column { name: "w" role: WEIGHT })",
                             R"(column { name: "tags" list: true value_separator: ":" })",
                             R"(column { name: "item" role: ID group: "g" })",
                             R"(column { name: "both" cross: ["id", "tags"] group: "h" })",
                             R"(column { name: "t" role: TIME })"}) {
      if (Draw(3) == 0) text += StrCat(" ", more);
    }
    schema_ = TableSchema(text);
    return text.contains("TIME");
  }

  // What must not matter to an entry.
  void DrawPass(bool may_shuffle) {
    threads_ = 1 + Draw(2) * 2;
    options_.batch_size = 20 + Draw(700);
    options_.files.max_bad_lines = Draw(4) == 0 ? Draw(3) : 100;
    options_.sampling.shuffle_buffer = may_shuffle && Draw(2) == 0 ? 1 + Draw(1500) : 0;
    options_.start = {Draw(4) / 3, int64_t{Draw(2)} * Draw(1100), random_()};
    if (options_.sampling.holdout > 0) options_.sampling.only_held_out = Draw(2) == 0;
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(RandomCacheThreads, GivesWhatTheFilesGiveUnderAnyOptions) {
  DrawFiles();
  const bool may_shuffle = !DrawSchema();
  options_.purpose = static_cast<Purpose>(std::min(Draw(4), 2));
  options_.sampling.holdout = Draw(2) * 0.3;
  if (Draw(2) == 0) options_.carried = {"id", "tags"};
  DrawPass(may_shuffle);
  EXPECT_THAT(ExpectCachedIs(Read("")), IsEmpty());

  // That pass may have ended early.
  options_.start = {};
  options_.files.max_bad_lines = 100;
  ASSERT_EQ(Read("c/d").error, "");
  for (int pass = 0; pass < 2; ++pass) {
    DrawPass(may_shuffle);
    ExpectCacheAloneGives(Read(""));
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomCacheThreads, ::testing::Range(0, 30));

TEST_F(CacheThreads, FindsAFaultOnlyInAnExampleThatIsRead) {
  PutFile(disk_, "a", "y,id,x\n0,a,1\n1,b,wrong\n0,c,2\n1,d,3\n0,e,4\n");
  schema_ = TableSchema(R"(column { name: "y" role: LABEL } column { name: "x" role: NUMBER }
                           negative_rate: 0.99)");
  options_.purpose = Purpose::kTraining;
  std::set<std::string> errors;
  for (const bool only_held_out : {false, true}) {
    options_.sampling = {.holdout = 0.5, .only_held_out = only_held_out};
    const SeenPass wanted = Read("");
    errors.insert(wanted.error);
    ExpectCachedIs(wanted);
    ExpectCacheAloneGives(wanted);
  }
  EXPECT_THAT(errors, ElementsAre("", HasSubstr("a:3: column 3")));
}

TEST_F(CacheThreads, KeepsNothingOfATruncatedArchive) {
  const std::string archive = Packed(NarrowTable(), kGzip);
  PutFile(disk_, "a", archive.substr(0, archive.size() - 100));
  threads_ = 3;
  const SeenPass wanted = Read("");
  ASSERT_THAT(wanted.error, HasSubstr("truncated"));
  ExpectCachedIs(wanted);
  EXPECT_THAT(disk_.List(EntryFolder()), IsEmpty());
}

TEST_F(CacheThreads, IsReplacedWhenAnythingThatShapesTheExamplesChanges) {
  PutFile(disk_, "a", NarrowTable(20));
  options_.carried = {"id"};
  Read("c/d");
  const std::vector<std::function<void()>> changes = {
      [&] { PutFile(disk_, "a", NarrowTable(21)); },
      [&] { PutFile(disk_, "a", PaddedTable()); },
      [&] { PutFile(disk_, "a", Relabelled(PaddedTable())); },
      [&] { schema_.mutable_column(1)->set_namespace_("other"); },
      [&] { schema_.set_negative_rate(0.5); },
      [&] { options_.carried = {"y"}; },
      [&] { options_.files.format = "csv"; },
      [&] { options_.files.encoding = "latin1"; },
      [&] { options_.files.header = true; },
      [&] { options_.files.separator = ','; },
      [&] { options_.files.decimal = ','; }};
  for (size_t i = 0; i < changes.size(); ++i) {
    SCOPED_TRACE(i);
    changes[i]();
    ExpectReplaced();
  }
}

TEST_F(CacheThreads, SeesAnEditThatFollowsAtOnceUnderACoarseClock) {
  disk_.clock = [] {
    constexpr int64_t kTick = 40'000'000;
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    return now.count() / kTick * kTick + 1;
  };
  const std::string before = PaddedTable();
  const std::string after = Relabelled(before);
  for (int trial = 0; trial < 3; ++trial) {
    PutFile(disk_, "a", before);
    const uint64_t fingerprint = Fingerprint(disk_, {"a", before.size()});
    Read("c/d");
    PutFile(disk_, "a", after);
    ASSERT_EQ(Fingerprint(disk_, {"a", after.size()}), fingerprint);
    ExpectReplaced();
  }
}

TEST_F(CacheThreads, KeepsNothingOfAFileThatChangesWhileItIsRead) {
  const SeenPass pass = Read("c/d", [&] {
    PutFile(disk_, "a", NarrowTable());
    return true;
  });
  EXPECT_THAT(pass.notes_on_cache, ElementsAre(HasSubstr("a changed while it was read")));
  EXPECT_THAT(disk_.List(EntryFolder()), IsEmpty());
}

TEST_F(CacheThreads, RepeatsNotesWithThePathAsItIsGiven) {
  Read("c/d");
  names_ = "./a";
  ExpectCacheAloneGives(Read(""));
  PutFile(disk_, "a", "An export\n" + NarrowTable(20));
  Read("c/d");
  names_ = "a";
  EXPECT_THAT(Read("").notes, ElementsAre(::testing::StartsWith("a:1: skipped the title")));
  ExpectReplaced();
}

TEST_F(CacheThreads, MendsDamageAnywhere) {
  options_.sampling.shuffle_buffer = 100;
  const SeenPass wanted = Read("");
  Read("c/d");
  const std::string path = EntryFolder() + "/examples";
  const std::string sound = FileBytes(disk_, path);
  std::vector<std::string> damaged = {"", sound + "x", NarrowTable(), sound.substr(0, 50),
                                      sound.substr(0, sound.size() - 1)};
  // Every field of the first two headers, and then places all over.
  for (size_t at = 0; at < sound.size(); at += at < 80 ? 8 : sound.size() / 13) {
    damaged.emplace_back(sound)[at] ^= 4;
  }
  damaged.emplace_back(sound).back() ^= 1;
  for (size_t i = 0; i < damaged.size(); ++i) {
    SCOPED_TRACE(i);
    threads_ = i % 2 == 0 ? 1 : 3;
    PutFile(disk_, path, damaged[i]);
    EXPECT_THAT(ExpectCachedIs(wanted), ElementsAre(HasSubstr("is damaged")));
    EXPECT_TRUE(FileBytes(disk_, path) == sound);
  }
}

TEST_F(CacheThreads, TakesNoBlockOfAnotherEntry) {
  PutFile(disk_, "a", Replaced(NarrowTable(), "\n0,2098", "\n1,2098"));
  Read("c/d");
  const std::string path = EntryFolder() + "/examples";
  const std::string other = FileBytes(disk_, path);
  PutFile(disk_, "a", NarrowTable());
  Read("c/d");
  constexpr size_t kHeaderBytes = 48;
  PutFile(disk_, path, FileBytes(disk_, path).substr(0, kHeaderBytes) + other.substr(kHeaderBytes));
  EXPECT_THAT(ExpectCachedIs(Read("")), ElementsAre(HasSubstr("wrong checksum at byte 48")));
}

TEST_F(CacheThreads, DoesNotJoinADamagedEntryToAChangedFile) {
  Read("c/d");
  const std::string path = EntryFolder() + "/examples";
  const SeenPass pass = Read("c/d", [&] {
    PutFile(disk_, path, "");
    PutFile(disk_, "a", NarrowTable(2100, 5));
    return true;
  });
  EXPECT_THAT(pass.error, HasSubstr("a: the file changed"));
}

TEST_F(CacheThreads, AnyCallMayFail) {
  PutFile(disk_, "a", NarrowTable(1100));
  const SeenPass wanted = Read("");
  // Once, as by chance, and for good, as if the disk were gone or the run were killed.
  for (const auto& [is_written, for_good] :
       {std::pair{false, false}, {false, true}, {true, true}}) {
    for (int failing = 0, calls = 1; calls > failing; ++failing) {
      SCOPED_TRACE(StrCat(is_written, " ", for_good, " ", failing));
      if (!is_written) PutFile(disk_, "a", NarrowTable(1100));
      calls = 0;
      disk_.before_call = [&, stays = for_good](const std::string& path) {
        if (!path.starts_with('c')) return;
        const int call = calls++;
        if (call == failing || (stays && call > failing)) throw Error(path + ": broken");
      };
      const std::vector<std::string> notes = ExpectCachedIs(wanted);
      disk_.before_call = nullptr;
      if (calls > failing) {
        EXPECT_THAT(notes, Contains(HasSubstr("broken")));
      }
      ExpectCachedIs(wanted);
      EXPECT_THAT(disk_.List(EntryFolder()), ElementsAre("examples"));
    }
  }
}

TEST_F(CacheThreads, SurvivesAPowerCut) {
  PutFile(disk_, "a", NarrowTable(20));
  const SeenPass wanted = Read("");
  Read("c/d");
  const std::string path = EntryFolder() + "/examples";
  for (const std::string folder : {".", "c", "c/d"}) disk_.SyncDirectory(folder);
  // Every cut comes just after the entry is written, and may lose its name or any of its bytes.
  std::vector<std::unique_ptr<MemoryFileSystem>> cuts(40);
  for (size_t seed = 0; seed < cuts.size(); ++seed) cuts[seed] = disk_.AfterPowerCut(seed);
  const std::string sound = FileBytes(disk_, path);
  std::set<std::string> outcomes;
  for (const std::unique_ptr<MemoryFileSystem>& cut : cuts) {
    // The cut disk has lost the data file, and its stamp.
    disk_.Remove(path);
    for (const std::string& name : cut->List(EntryFolder())) {
      const std::string left = JoinPath(EntryFolder(), name);
      PutFile(disk_, left, FileBytes(*cut, left));
    }
    const bool is_there = disk_.Stat(path).kind == FileInfo::Kind::kFile;
    const bool is_damaged = is_there && FileBytes(disk_, path) != sound;
    outcomes.insert(is_damaged ? "damaged" : is_there ? "whole" : "lost");
    EXPECT_EQ(ExpectCachedIs(wanted).size(), is_damaged ? 1 : 0);
    ExpectCacheAloneGives(wanted);
    EXPECT_THAT(disk_.List(EntryFolder()), ElementsAre("examples"));
  }
  EXPECT_THAT(outcomes, ElementsAre("damaged", "lost", "whole"));
}

TEST_F(CacheThreads, APassThatIsGivenUpLeavesNothing) {
  threads_ = 3;
  options_.batch_size = 10;
  Read("c/d", [] { return false; });
  EXPECT_THAT(disk_.List(EntryFolder()), IsEmpty());
}

TEST_F(CacheThreads, OnlyOneOfTwoRunsWrites) {
  const SeenPass wanted = Read("");
  std::vector<std::string> notes_of_second;
  const SeenPass first = Read("c/d", [&] {
    if (notes_of_second.empty()) notes_of_second = ExpectCachedIs(wanted);
    return true;
  });
  ExpectSame(first, wanted);
  EXPECT_THAT(notes_of_second, ElementsAre(HasSubstr("Another run")));
  ExpectCacheAloneGives(wanted);
}

TEST_F(CacheThreads, TrainingAndItsHoldoutShareAnEntry) {
  options_.purpose = Purpose::kTraining;
  options_.sampling.holdout = 0.2;
  Read("c/d");
  options_.purpose = Purpose::kEvaluating;
  options_.sampling.only_held_out = true;
  ExpectCacheAloneGives(Read(""));
}

}  // namespace
}  // namespace hedgerow::testing
