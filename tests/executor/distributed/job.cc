#include "tests/executor/distributed/job.h"

#include <gmock/gmock.h>

#include <bit>
#include <mutex>
#include <numeric>

#include "data/feed.h"
#include "executor/program/program_io.h"
#include "framework/table/shard.h"
#include "tests/support/bits.h"
#include "tests/support/thread_ranks.h"

namespace hedgerow::testing {
namespace {

LoDTensor ExamplesOf(const LoDTensor& batch, int64_t begin, int64_t end) {
  VarMeta meta{.shape = {}, .dtype = batch.dtype()};
  for (int level = 0; level < batch.lod().depth(); ++level) {
    const std::vector<int64_t>& whole = *batch.lod()[level].offsets;
    std::vector<int64_t> offsets(whole.begin() + begin, whole.begin() + end + 1);
    begin = offsets.front();
    end = offsets.back();
    for (int64_t& offset : offsets) offset -= begin;
    meta.lod.Push(
        {std::make_shared<std::vector<int64_t>>(offsets), batch.lod()[level].fixed_length});
  }
  LoDTensor share(meta);
  share.Resize(batch.shape().With(0, end - begin));
  const int64_t row_bytes = batch.shape().RowElements() * SizeOf(batch.dtype());
  std::copy_n(batch.raw() + begin * row_bytes, share.bytes(), share.raw());
  return share;
}

void AddOnce(const std::string& name, const std::vector<float>& numbers, JobOutcome& outcome) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  EXPECT_EQ(Bits(outcome.emplace(name, numbers).first->second), Bits(numbers)) << name;
}

void AddTable(const std::string& name, const Table& table, JobOutcome& outcome) {
  AddOnce(name + " day", {static_cast<float>(table.clock().day)}, outcome);
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    for (const auto& [key, slot] : table.shard(i).SortedEntries()) {
      std::vector<float> numbers = {static_cast<float>(slot.stats().count),
                                    static_cast<float>(slot.stats().day())};
      const float* row = slot.row();
      if (row != nullptr) numbers.insert(numbers.end(), row, row + table.layout().floats());
      AddOnce(StrCat(name, " key ", key), numbers, outcome);
    }
  }
}

void ExpectNear(const JobOutcome& got, const JobOutcome& expected) {
  EXPECT_EQ(got.size(), expected.size());
  for (const auto& [name, numbers] : expected) {
    ASSERT_TRUE(got.contains(name)) << name;
    ASSERT_EQ(got.at(name).size(), numbers.size()) << name;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const float value = got.at(name)[i];
      // State may hold integers, which as floats can be NaN.
      if (std::bit_cast<uint32_t>(value) == std::bit_cast<uint32_t>(numbers[i])) continue;
      ASSERT_NEAR(value, numbers[i], 2e-5 * std::max(1.0F, std::abs(numbers[i])))
          << name << " " << i;
    }
  }
}

}  // namespace

Job JobOf(const std::string& program, const std::vector<std::string>& batches,
          const std::vector<std::string>& fetches) {
  Job job{ParseProgram(program, "test.pbtxt"), {.fetches = fetches}, {}};
  const Graph graph = BuildGraph(job.program, job.options);
  for (const std::string& line : batches) {
    Scope scope;
    std::vector<FeedTarget> targets;
    for (const auto& [name, var] : graph.vars()) {
      if (var.role == Role::kFeed)
        targets.push_back({name, var.meta, &scope.Add(name, Variable(var.meta))});
    }
    ParseFeedLine(line, targets);
    Feeds& batch = job.batches.emplace_back();
    for (const FeedTarget& target : targets) batch[target.name] = target.variable->tensor();
  }
  return job;
}

Feeds ShareOf(const Feeds& batch, const RankShares& split, int rank) {
  const auto parts = [&](int64_t ranks) {
    return std::accumulate(split.begin(), split.begin() + ranks, int64_t{0});
  };
  Feeds share;
  for (const auto& [name, tensor] : batch) {
    const int64_t examples =
        tensor.lod().depth() > 0 ? tensor.lod()[0].sequences() : tensor.shape()[0];
    const int64_t all = parts(std::ssize(split));
    share[name] =
        ExamplesOf(tensor, examples * parts(rank) / all, examples * parts(rank + 1) / all);
  }
  return share;
}

void AddStateOf(Model& model, JobOutcome& outcome) {
  AddOnce("keys", {static_cast<float>(model.keys())}, outcome);
  for (auto& [name, variable] : model.scope().variables()) {
    if (variable.kind() == VarKind::kTable) {
      AddTable(name, variable.table(), outcome);
      continue;
    }
    AddOnce(name, ValuesOf(variable.parameter().value()), outcome);
    for (const Parameter::State& state : variable.parameter().states()) {
      AddOnce(name + " " + state.spec.name, ValuesOf(state.values), outcome);
    }
  }
}

JobOutcome OutcomeOf(const Job& job, const RankShares& split) {
  const Graph graph = BuildGraph(job.program, job.options);
  JobOutcome outcome;
  std::vector<JobOutcome> by_example(split.size());
  OnRanks(static_cast<int>(split.size()), [&](Cluster& cluster) {
    CompileOptions options = job.options;
    options.cluster = &cluster;
    TensorRunner runner(job.program, options);
    for (size_t step = 0; step < job.batches.size(); ++step) {
      runner.Step(ShareOf(job.batches[step], split, cluster.rank()));
      for (const std::string& fetch : options.fetches) {
        const Shape& shape = graph.Var(fetch).meta.shape;
        const bool own = shape.rank() > 0 && shape[0] == kUnknown;
        AddOnce(StrCat(fetch, " in step ", step), ValuesOf(runner.Fetch(fetch).tensor()),
                own ? by_example[cluster.rank()] : outcome);
      }
    }
    const Removal& evicted = runner.model().evicted();
    AddOnce("evicted", {static_cast<float>(evicted.rows), static_cast<float>(evicted.waiting)},
            outcome);
    AddStateOf(runner.model(), outcome);
  });
  for (const JobOutcome& share : by_example) {
    for (const auto& [name, numbers] : share)
      std::ranges::copy(numbers, std::back_inserter(outcome[name]));
  }
  return outcome;
}

JobOutcome ExpectAsOneProcess(const Job& job, const std::vector<RankShares>& splits) {
  JobOutcome expected = OutcomeOf(job, {1});
  for (const RankShares& split : splits) {
    SCOPED_TRACE("split " + ::testing::PrintToString(split));
    ExpectNear(OutcomeOf(job, split), expected);
  }
  return expected;
}

}  // namespace hedgerow::testing
