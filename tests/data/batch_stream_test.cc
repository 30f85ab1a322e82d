#include "data/batching/batch_stream.h"

#include <sys/stat.h>

#include "data/formats/criteo.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/data/pipe.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

BatchStream Stream(
    const std::string& files, int64_t batch_size, std::span<Batch> slots,
    std::function<void(size_t)> prepare = [](size_t) {}) {
  return {LocalFileSystem(),
          ListDataFiles(LocalFileSystem(), files),
          CriteoSchema(),
          {.batch_size = batch_size},
          slots,
          std::move(prepare)};
}

// Runs `body` with each number of threads and of slots.
void OnAnyThreads(FunctionRef<void(std::span<Batch>)> body) {
  for (const int threads : {1, 2, 7}) {
    for (const size_t count : {1, 2, 9}) {
      SCOPED_TRACE(StrCat(threads, " threads and ", count, " slots"));
      std::vector<Batch> slots(count);
      cpu::RunWithThreads(threads, [&] { body(slots); });
    }
  }
}

TEST(BatchStream, FillsSlotsInPlaceWithTheDeclaredMetas) {
  const TempFolder folder;
  std::vector<Batch> slots(1);
  const Batch& batch = slots[0];
  LoDTensor shared;
  shared.ShareMemoryWith(batch.sparse);
  BatchStream stream = Stream(folder.Write("a", Replaced("xxxxx", "x", CriteoLine())), 2, slots);
  EXPECT_EQ(stream.Fraction(), 0);
  ASSERT_EQ(stream.Next(), 0);
  EXPECT_EQ(stream.Fraction(), 0.4);
  EXPECT_EQ(batch.label.shape(), (Shape{2, 1}));
  EXPECT_EQ(batch.dense.shape(), (Shape{2, 13}));
  EXPECT_EQ(batch.sparse.shape(), (Shape{52}));
  const Lod first = batch.sparse.lod();
  EXPECT_THAT(*first[0].offsets, ElementsAre(0, 26, 52));
  EXPECT_EQ(first[0].fixed_length, 26);
  EXPECT_EQ(first[1].fixed_length, 1);
  EXPECT_NO_THROW(first.Check(52));

  ASSERT_EQ(stream.Next(), 0);
  EXPECT_EQ(batch.sparse.lod()[1].offsets, first[1].offsets);
  ASSERT_EQ(stream.Next(), 0);
  EXPECT_EQ(batch.examples, 1);
  EXPECT_NO_THROW(batch.sparse.lod().Check(26));
  EXPECT_EQ(shared.raw(), batch.sparse.raw());
  EXPECT_EQ(stream.Fraction(), 1);
  EXPECT_EQ(stream.Next(), std::nullopt);
  EXPECT_EQ(stream.Next(), std::nullopt);
}

TEST(BatchStream, RefusesInputWithNoExample) {
  EXPECT_THAT([] { ReadText(""); }, Refuses("log.tsv holds no examples"));
  const TempFolder folder;
  folder.Write("a", "\n\n");
  folder.Write("b", CriteoHeader());
  EXPECT_THAT([&] { ReadFiles(folder.Path()); }, Refuses("2 files", "no examples"));
}

TEST(BatchStream, RefusesABadBatchSizeOrSchema) {
  EXPECT_THAT([] { ReadText(CriteoLine(), {.batch_size = 0}); }, Refuses("batch size is 0"));
  proto::DataSchema schema = CriteoSchema();
  std::vector<Batch> slots(1);
  const auto open = [&] { BatchStream(LocalFileSystem(), {{"-", {}}}, schema, {}, slots, {}); };
  schema.mutable_column(1)->set_width(0);
  EXPECT_THAT(open, Refuses("'I1'", "width"));
  schema.set_format("other");
  EXPECT_THAT(open, Refuses("'other'"));
}

TEST(BatchStreamThreads, BatchesRunAcrossFilesAndArePreparedOnce) {
  const TempFolder folder;
  folder.Write("a", SyntheticLog(301));
  folder.Write("b", "");
  folder.Write("c", SyntheticLog(699, 1, 301));
  const Examples expected = ReadText(SyntheticLog(1000));
  OnAnyThreads([&](std::span<Batch> slots) {
    for (const int64_t batch_size : {7, 100}) {
      std::vector<std::vector<uint64_t>> prepared(slots.size());
      BatchStream stream = Stream(folder.Path(), batch_size, slots, [&](size_t slot) {
        prepared[slot].push_back(slots[slot].sparse.data<uint64_t>()[0]);
      });
      Examples actual;
      while (const std::optional<size_t> slot = stream.Next()) {
        const Batch& batch = slots[*slot];
        ASSERT_EQ(batch.examples, std::min(batch_size, 1000 - std::ssize(actual.labels)));
        EXPECT_THAT(std::exchange(prepared[*slot], {}),
                    ElementsAre(batch.sparse.data<uint64_t>()[0]));
        actual.Append(batch);
      }
      EXPECT_TRUE(actual == expected);
    }
  });
}

TEST(BatchStreamThreads, TheFirstErrorTakesThePlaceOfItsBatch) {
  const TempFolder folder;
  const std::string too_long(limits::kDataLineBytes + 1, '1');
  const std::string good = SyntheticLog(35);
  const std::string bad = CriteoLine({{1, "bad"}});
  const std::string marked = CriteoLine({{1, "1e30"}});
  const std::map<std::string, std::string> message_of_file = {
      {folder.Write("a", good + bad + good + bad), "a:36: column 2"},
      {folder.Write("b", good + bad + too_long), "b:36: column 2"},
      {folder.Write("c", good + too_long), "c:36: the line is longer"},
      {folder.Write("d", good + marked + good + bad), "unprepared"},
  };
  OnAnyThreads([&](std::span<Batch> slots) {
    for (const auto& [file, message] : message_of_file) {
      BatchStream stream = Stream(file, 10, slots, [&](size_t slot) {
        const LoDTensor& counts = slots[slot].dense;
        Require(*std::max_element(counts.data(), counts.data() + counts.size()) < 60, "unprepared");
      });
      for (int i = 0; i < 3; ++i) ASSERT_TRUE(stream.Next());
      EXPECT_THAT([&] { stream.Next(); }, Refuses(message));
      EXPECT_THAT([&] { stream.Next(); }, Refuses(message));
    }
  });
}

// Any wait for bytes that the caller has not asked for would never end here.
TEST(BatchStreamThreads, AStalledPipeHoldsUpNeitherReadyBatchesNorTheDestructor) {
  const std::string log = SyntheticLog(60);
  const Examples expected = ReadText(log);
  OnAnyThreads([&](std::span<Batch> slots) {
    Pipe pipe;
    BatchStream stream = Stream(pipe.path(), 10, slots);
    Examples actual;
    for (size_t written = 0; actual.labels.size() < 60;) {
      const size_t end = SyntheticLog(std::ssize(actual.labels) + 10).size() + 300;
      pipe.Write((log + log).substr(written, end - written));
      written = end;
      actual.Append(slots[stream.Next().value()]);
    }
    EXPECT_TRUE(actual == expected);
    EXPECT_EQ(stream.Fraction(), std::nullopt);
  });
}

TEST(BatchStreamThreads, ANamedPipeIsNotOpenedBeforeItIsNeeded) {
  const TempFolder folder;
  folder.Write("a", SyntheticLog(25));
  ASSERT_EQ(mkfifo(folder.Path("b").c_str(), 0600), 0);
  OnAnyThreads([&](std::span<Batch> slots) {
    BatchStream stream = Stream(folder.Path(), 10, slots);
    EXPECT_TRUE(stream.Next());
    EXPECT_TRUE(stream.Next());
  });
}

}  // namespace
}  // namespace hedgerow::testing
