#include <gmock/gmock.h>

#include <deque>
#include <mutex>
#include <random>
#include <set>

#include "data/batching/batch_stream.h"
#include "data/formats/format.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/data/tables.h"
#include "tests/fuzz/packing.h"
#include "tests/support/idx_files.h"
#include "tests/support/table_files.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// What must be the same on every rank after a batch.
struct SharedStep {
  int64_t whole_examples;
  std::optional<int64_t> day;
  DataPosition position;
  std::optional<double> fraction;

  bool operator==(const SharedStep&) const = default;
};

struct RankPass {
  std::vector<SharedStep> steps;
  std::vector<uint64_t> digests;
  std::vector<std::vector<TableExample>> shares;
  std::set<std::string> notes;
  std::string error;
};

void ExpectRowsOfInputs(const Inputs<LoDTensor>& inputs, const InputsMeta& meta, int64_t rows) {
  EXPECT_EQ(inputs.dense.shape(), (Shape{rows, meta.dense.shape[1]}));
  const Lod& lod = inputs.sparse.lod();
  ASSERT_EQ(lod.depth(), 2);
  lod.Check(inputs.sparse.size());
  EXPECT_EQ(lod[0].sequences(), rows);
  EXPECT_EQ(inputs.sparse.dtype(), DataType::kInt64);
  if (meta.valued) {
    EXPECT_EQ(inputs.values.shape(), (Shape{inputs.sparse.size(), 1}));
  }
}

void ExpectWellFormed(const Batch& batch, const BatchMeta& meta) {
  EXPECT_EQ(batch.label.shape(), (Shape{batch.examples, meta.label.shape[1]}));
  EXPECT_EQ(batch.weight.shape(), batch.label.shape());
  ExpectRowsOfInputs(batch, meta, batch.examples);
  ASSERT_EQ(batch.groups.size(), meta.groups.size());
  for (size_t i = 0; i < batch.groups.size(); ++i) {
    ExpectRowsOfInputs(batch.groups[i], meta.groups[i], batch.examples);
  }
}

class RankReader {
 public:
  RankReader(const std::string& files, const proto::DataSchema& schema, ReadOptions options,
             RankPass& pass)
      : pass_(&pass),
        meta_(MetaOf(schema)),
        stream_(LocalFileSystem(), ListDataFiles(LocalFileSystem(), files), schema,
                WithNotes(std::move(options)), slots_, [](size_t /*slot*/) {}) {}

  // Says whether there was a batch.
  bool Step() {
    try {
      const std::optional<size_t> slot = stream_.Next();
      if (slot) Keep(slots_[*slot]);
      return slot.has_value();
    } catch (const InputError& error) {
      pass_->error = error.what();
      return false;
    }
  }

 private:
  ReadOptions WithNotes(ReadOptions options) {
    options.files.note = [this](const std::string& note) {
      const std::lock_guard lock(mutex_);
      if (!note.contains("cache")) pass_->notes.insert(note);
    };
    return options;
  }

  void Keep(const Batch& batch) {
    ExpectWellFormed(batch, meta_);
    pass_->steps.push_back(
        {batch.whole_examples, batch.day, stream_.position(), stream_.Fraction()});
    pass_->digests.push_back(batch.digest);
    AppendExamples(batch, 0, pass_->shares.emplace_back());
  }

  RankPass* pass_;
  BatchMeta meta_;
  std::mutex mutex_;
  std::vector<Batch> slots_ = std::vector<Batch>(3);
  BatchStream stream_;
};

// One pass of a job, whose ranks take their batches in step.
struct SharedJob {
  std::string files;
  proto::DataSchema schema = CriteoSchema();
  ReadOptions options = {};
  // The ranks take these in turn.
  std::vector<std::string> caches = {""};
  int threads = 1;

  std::vector<RankPass> Read(int ranks) const {
    std::vector<RankPass> passes(ranks);
    cpu::RunWithThreads(threads, [&] {
      std::deque<RankReader> readers;
      for (int rank = 0; rank < ranks; ++rank) {
        ReadOptions own = options;
        own.share = {rank, ranks};
        own.files.cache = caches[rank % caches.size()];
        readers.emplace_back(files, schema, own, passes[rank]);
      }
      for (bool more = true; more;) {
        more = false;
        for (RankReader& reader : readers) more |= reader.Step();
      }
    });
    return passes;
  }

  RankPass ReadPlain() const { return SharedJob{files, schema, options}.Read(1)[0]; }
};

void ExpectJoinedSharesAre(const std::vector<RankPass>& passes, const RankPass& plain) {
  ASSERT_EQ(plain.error, "");
  for (const RankPass& pass : passes) {
    ASSERT_EQ(pass.error, "");
    ASSERT_TRUE(pass.steps == plain.steps);
    EXPECT_EQ(pass.digests, passes[0].digests);
  }
  EXPECT_EQ(passes[0].notes, plain.notes);
  for (size_t step = 0; step < plain.steps.size(); ++step) {
    const int64_t whole = plain.steps[step].whole_examples;
    EXPECT_EQ(whole, std::ssize(plain.shares[step]));
    std::vector<TableExample> joined;
    for (const RankPass& pass : passes) {
      const std::vector<TableExample>& share = pass.shares[step];
      EXPECT_THAT(std::ssize(share) - whole / std::ssize(passes), ::testing::AnyOf(0, 1));
      joined.append_range(share);
    }
    ASSERT_TRUE(joined == plain.shares[step]) << "batch " << step;
  }
}

void ExpectAnyRanksReadAsOne(const SharedJob& job) {
  const RankPass plain = job.ReadPlain();
  ASSERT_FALSE(plain.steps.empty()) << plain.error;
  // Downwards, so that the most ranks meet a cold cache.
  for (int ranks = 5; ranks >= 1; --ranks) {
    SCOPED_TRACE(StrCat(ranks, " ranks"));
    ExpectJoinedSharesAre(job.Read(ranks), plain);
  }
}

class RandomShareThreads : public ::testing::TestWithParam<int> {
 protected:
  enum Kind : uint8_t { kCsv, kJsonLines, kCriteo, kLibsvm, kIdx, kKinds };

  int Draw(int count) { return static_cast<int>(random_() % count); }
  bool DrawFault() { return job_.options.files.max_bad_lines > 0 && Draw(15) == 0; }

  std::string Table(int rows, bool as_json) {
    const std::vector<std::string> names = {"y", "w", "t", "x", "id", "tags"};
    std::string text = as_json ? "" : Join(names, ",") + "\n";
    for (int row = 0; row < rows; ++row) {
      std::vector<std::string> cells = {
          StrCat(Draw(2)),
          StrCat(Draw(4) * 0.5),
          StrCat(1700000000 + row * 7000),
          DrawFault() ? "wrong" : StrCat(Draw(1000)),
          StrCat("u", Draw(500)),
          Join(std::vector<std::string>(Draw(3), StrCat("t", Draw(9), ":", Draw(5))), "|")};
      for (size_t i = 0; as_json && i < cells.size(); ++i) {
        cells[i] = StrCat("\"", names[i], R"(":")", cells[i], "\"");
      }
      text += as_json ? StrCat("{", Join(cells, ","), "}\n") : Join(cells, ",") + "\n";
    }
    return text;
  }

  std::string Text(Kind kind, int rows) {
    if (kind == kCsv || kind == kJsonLines) return Table(rows, kind == kJsonLines);
    std::string text;
    for (int row = 0; row < rows; ++row) {
      if (row > 0 && DrawFault()) text += "7 cut\n";
      text += kind == kCriteo ? SyntheticLog(1, random_())
                              : StrCat(Draw(2), " ", 1 + Draw(9), ":0.5 ", 10 + Draw(9), ":2\n");
    }
    return text;
  }

  void DrawTableSchema() {
    std::string text = R"(column { name: "y" role: LABEL } column { name: "id" }
                          column { name: "x" role: NUMBER transform: LOG })";
    for (const char* more : {R"(column { name: "w" role: WEIGHT })",
                             R"(column { name: "n" source: "x" role: NUMBER })",
                             R"(column { name: "tags" list: true value_separator: ":" })",
                             R"(column { name: "both" cross: ["id", "tags"] group: "g" })",
                             R"(column { name: "t" role: TIME })"}) {
      if (Draw(2) == 0) text += StrCat(" ", more);
    }
    job_.schema = TableSchema(text);
    if (Draw(2) == 0) job_.options.carried = {"id", "tags"};
  }

  void DrawData(Kind kind) {
    if (kind == kIdx) {
      WriteImages(folder_, "a", 60 + Draw(30), 3);
      job_.files = folder_.Path("a-images-idx3-ubyte");
      job_.schema = DescribeFile(LocalFileSystem(), {job_.files, 1}, {.format = "idx"}, {});
      job_.schema.mutable_column(0)->set_kind(proto::DataSchema::Column::VALUE);
      return;
    }
    job_.files = folder_.Write("a", Packed(Text(kind, 30 + Draw(30)), Packing(Draw(kPackings))));
    job_.files += "," + folder_.Write("b", Text(kind, 30 + Draw(30)));
    if (kind == kLibsvm) {
      job_.schema = DescribeFile(LocalFileSystem(), {folder_.Write("c", "1 1:1\n"), 6},
                                 {.format = "libsvm"}, {});
      job_.schema.MergeFrom(TableSchema(
          R"(format: "libsvm" header: false
             column { name: "rest" source: "*" list: true valued: true })"));
    } else if (kind != kCriteo) {
      DrawTableSchema();
    }
    if (Draw(3) == 0) job_.schema.set_negative_rate(0.5);
  }

  TempFolder folder_;
  SharedJob job_;
  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(RandomShareThreads, JoinedSharesAreThePlainBatches) {
  ReadOptions& options = job_.options;
  options.files.max_bad_lines = Draw(3) == 0 ? 100 : 0;
  DrawData(static_cast<Kind>(GetParam() % kKinds));
  options.batch_size = 1 + Draw(Draw(2) == 0 ? 4 : 40);
  options.purpose = static_cast<Purpose>(std::min(Draw(5), 2));
  if (Draw(3) == 0) options.sampling = {.holdout = 0.4, .only_held_out = Draw(2) == 0};
  if (!MetaOf(job_.schema).timed && Draw(2) == 0) options.sampling.shuffle_buffer = 1 + Draw(150);
  options.start.shuffle_seed = random_();
  job_.threads = 1 + Draw(2) * 2;
  if (Draw(3) == 0) job_.caches = {folder_.Path("near"), folder_.Path("far")};
  ExpectAnyRanksReadAsOne(job_);

  const std::vector<SharedStep> steps = job_.ReadPlain().steps;
  if (steps.size() < 2) return;
  SCOPED_TRACE("resumed");
  const SharedStep& last = steps[Draw(static_cast<int>(steps.size()) - 1)];
  options.start = last.position;
  options.latest_day = last.day;
  ExpectAnyRanksReadAsOne(job_);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomShareThreads, ::testing::Range(0, 60));

using ParquetShares = ParquetTest;

TEST_F(ParquetShares, AreThePlainBatchesWhenJoined) {
  ExpectAnyRanksReadAsOne(
      {.files = WriteParquet("t", "y int8 [1, 0, 0, 1, 1]\nid int32 [1, 2, 3, 4, 5]", "snappy", 2),
       .schema = TableSchema(R"(column { name: "y" role: LABEL } column { name: "id" })"),
       .options = {.batch_size = 3}});
}

class BatchShares : public ::testing::Test {
 protected:
  SharedJob JobOn(const std::string& text) const {
    return {.files = folder_.Write("log.tsv", text), .options = {.batch_size = 6}};
  }

  // Twelve lines, of which the one with that number, from 0, is given.
  static std::string LogWith(int number, const std::string& line) {
    return SyntheticLog(number) + line + SyntheticLog(11 - number, 1, number + 1);
  }

  TempFolder folder_;
};

TEST_F(BatchShares, ABadLineFailsOnlyOnItsOwner) {
  for (int line = 6; line < 12; ++line) {
    const SharedJob job = JobOn(LogWith(line, CriteoLine({{3, "wrong"}})));
    const std::string error = job.ReadPlain().error;
    ASSERT_THAT(error, HasSubstr(StrCat("log.tsv:", line + 1)));
    const std::vector<RankPass> passes = job.Read(3);
    for (int rank = 0; rank < 3; ++rank) {
      const bool is_owner = rank == (line - 6) / 2;
      EXPECT_EQ(passes[rank].error, is_owner ? error : "");
      EXPECT_EQ(passes[rank].steps.size(), is_owner ? 1 : 2);
    }
  }
}

TEST_F(BatchShares, ABadLineComesBeforeALaterErrorOfReadingOnEveryRank) {
  const SharedJob job = JobOn(SyntheticLog(4) + CriteoLine({{3, "wrong"}}) + "1\t\"open\n");
  const std::string error = job.ReadPlain().error;
  ASSERT_THAT(error, HasSubstr("log.tsv:5"));
  for (const RankPass& pass : job.Read(3)) EXPECT_EQ(pass.error, error);
}

TEST_F(BatchShares, TheDigestCoversTheOtherRanksLines) {
  for (int line = 6; line < 12; ++line) {
    const RankPass one = JobOn(LogWith(line, CriteoLine({{39, "0000000a"}}))).Read(3)[0];
    const RankPass other = JobOn(LogWith(line, CriteoLine({{39, "0000000b"}}))).Read(3)[0];
    ASSERT_EQ(one.digests.size(), 2);
    EXPECT_THAT(other.digests, ElementsAre(one.digests[0], ::testing::Ne(one.digests[1])));
  }
}

TEST_F(BatchShares, OneRankHasNoDigest) {
  EXPECT_THAT(JobOn(SyntheticLog(12)).ReadPlain().digests, ElementsAre(0, 0));
}

// Rank 0 reads an entry, rank 1 writes one, and rank 3 finds that locked and reads the text.
TEST_F(BatchShares, RanksAgreeWhateverTheStatesOfTheirCaches) {
  SharedJob job = JobOn(SyntheticLog(2100));
  job.options.batch_size = 500;
  const RankPass plain = job.ReadPlain();
  job.caches = {folder_.Path("warm")};
  job.Read(1);
  job.caches.push_back(folder_.Path("cold"));
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<RankPass> passes = job.Read(4);
    ExpectJoinedSharesAre(passes, plain);
    EXPECT_THAT(passes[3].digests, Each(0));
  }
}

}  // namespace
}  // namespace hedgerow::testing
