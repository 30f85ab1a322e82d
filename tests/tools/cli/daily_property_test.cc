// The daily loop against a plain model of it: whatever happens to the logs and to the job, each row
// is trained once and in order, or the run fails and nothing is lost.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "jobs/editing/variables.h"
#include "kernels/math/random.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using RowIds = std::vector<uint64_t>;

class DailyProperty : public CommandTest, public ::testing::WithParamInterface<uint64_t> {
 protected:
  struct Log {
    RowIds rows = {};
    bool compressed = false;
    bool renamed = false;
    // What stands in its file after the rows.
    std::string half_line = {};
  };

  static constexpr const char* kChoices =
      " --id=row --batch_size=1 --keep=6 --set=weights.param.optimizer.learning_rate=0.01";

  uint64_t Draw(uint64_t bound) { return random_.Bits(draws_++) % bound; }
  // Odd seeds have dates in their names, and even ones a rotator's numbers.
  static bool IsDated() { return GetParam() % 2 == 1; }

  std::string Line(uint64_t row) const {
    return StrCat(random_.Fork(1).Bits(row) % 2, ",", row, ",", std::string(64 + row % 7, 'x'),
                  "\n");
  }
  std::string Text(const RowIds& rows) const {
    std::string text = "click,row,filler\n";
    for (const uint64_t row : rows) text += Line(row);
    return text;
  }
  std::string PathOf(size_t number) const {
    const Log& log = logs_[number];
    const size_t age = logs_.size() - 1 - number;
    const std::string name =
        IsDated() ? StrCat(log.renamed ? "old-" : "", "2026-3-", number + 1, ".csv")
                  : StrCat(is_renamed_ ? "b" : "a", ".log", age > 0 ? StrCat(".", age) : "");
    return StrCat("logs/", name, log.compressed ? ".gz" : "");
  }
  void Store(size_t number) const {
    folder().Write("content", Text(logs_[number].rows) + logs_[number].half_line);
    Ok(StrCat("mkdir -p logs; ", logs_[number].compressed ? "gzip" : "cat", " <content >",
              PathOf(number)));
  }
  // Moves each file to the name that `change` gives it.
  void Move(FunctionRef<void()> change) {
    std::string out = "mkdir -p logs moving";
    std::string back;
    const size_t count = logs_.size();
    for (size_t i = 0; i < count; ++i) out += StrCat("; mv ", PathOf(i), " moving/", i);
    change();
    for (size_t i = 0; i < count; ++i) back += StrCat("; mv moving/", i, " ", PathOf(i));
    Ok(out + back);
  }
  void Append(size_t number) {
    for (uint64_t count = Draw(12); count > 0; --count) logs_[number].rows.push_back(++last_row_);
    Store(number);
  }
  void AddDay() {
    Move([&] { logs_.emplace_back(); });
    Append(logs_.size() - 1);
  }

  RowIds Planned() const {
    RowIds rows;
    for (const RowIds& day : days_) rows.append_range(day);
    return rows;
  }
  // After any day that was interrupted come the logs that have grown, and then the new ones.
  void Plan() {
    const RowIds known = Planned();
    const auto is_known = [&](uint64_t row) { return std::ranges::contains(known, row); };
    for (const bool grown : {true, false}) {
      for (const Log& log : logs_) {
        RowIds rows = log.rows;
        const bool has_known = std::erase_if(rows, is_known) > 0;
        if (has_known == grown && !rows.empty()) days_.push_back(rows);
      }
    }
  }

  // Checks that the model has had a start of the plan, each row once, and drops the days that it
  // has not begun. Returns how many rows it has had.
  size_t Sync() {
    RowIds trained;
    if (SavedModel::Exists(LocalFileSystem(), folder().Path("m"))) {
      const Scope scope = LoadVariables(SavedModel(LocalFileSystem(), folder().Path("m")));
      ForEachKey(TableNamed(scope, "weights"), [&](const Shard::Entry& entry) {
        if (entry.key <= last_row_)
          trained.insert(trained.end(), entry.slot.stats().count, entry.key);
      });
    }
    RowIds planned = Planned();
    planned.resize(trained.size());
    EXPECT_THAT(trained, ::testing::UnorderedElementsAreArray(planned));
    while (!days_.empty() && Planned().size() - days_.back().size() >= trained.size())
      days_.pop_back();
    return trained.size();
  }

  // The weights show the order of the rows, and whether the flags that were left out still hold.
  void ExpectWeightsOfOneRun() const {
    folder().Write("all.csv", Text(Planned()));
    const std::string rows = "; hedgerow export_rows --out=- ";
    EXPECT_EQ(
        Ok(StrCat("hedgerow train lr --train=all.csv --out=plain >&2", kChoices, rows, "plain"))
            .out,
        Ok(":" + rows + "m").out);
  }

  enum class Fate : uint8_t { kSucceeds, kMayBeRefused, kMayBeKilled };

  void RunJob(Fate fate = Fate::kSucceeds) {
    const bool is_new = !SavedModel::Exists(LocalFileSystem(), folder().Path("m"));
    const size_t before = Sync();
    Plan();
    const size_t wanted = Planned().size();
    const std::string killer = fate == Fate::kMayBeKilled
                                   ? StrCat("timeout --foreground -s KILL 0.", 10 + Draw(8), " ")
                                   : "";
    const Outcome outcome = Shell(StrCat(killer, "hedgerow daily lr --train=logs --out=m",
                                         is_new || Draw(3) == 0 ? kChoices : "",
                                         fate == Fate::kMayBeKilled ? " --save_every=1"
                                         : Draw(2) == 0             ? " --save_every=4 --deltas=2"
                                                                    : ""));
    const size_t after = Sync();
    EXPECT_GE(after, before);
    if (outcome.status == 0) {
      EXPECT_EQ(after, wanted) << outcome.err;
    } else {
      EXPECT_NE(fate, Fate::kSucceeds) << outcome.err;
      EXPECT_EQ(outcome.status == 2, fate == Fate::kMayBeRefused) << outcome.err;
    }
  }

  // The file stays cut, in the middle of a line, for one run.
  void Cut(size_t number) {
    const Log whole = logs_[number];
    if (whole.rows.empty() || whole.compressed) return;
    const size_t kept = Draw(whole.rows.size());
    logs_[number].rows.resize(kept);
    logs_[number].half_line = Line(whole.rows[kept]).substr(0, 2);
    Store(number);
    Sync();
    const bool loses_rows = std::ranges::contains(Planned(), whole.rows[kept]);
    RunJob(loses_rows ? Fate::kMayBeRefused : Fate::kSucceeds);
    logs_[number] = whole;
    Store(number);
  }

  void DoSomething() {
    const size_t number = Draw(logs_.size());
    switch (Draw(9)) {
      case 0:
        return AddDay();
      case 1:
        return Append(number);
      case 2:
        Ok("rm " + PathOf(number));
        logs_[number].compressed ^= true;
        return Store(number);
      case 3:
        return Move([&] { (IsDated() ? logs_[number].renamed : is_renamed_) ^= true; });
      case 4:
        return Cut(number);
      case 5:
        AddDay();
        return RunJob(Fate::kMayBeKilled);
      case 6:
        Shell(Draw(2) == 0 ? "hedgerow rollback m" : "hedgerow rollback m --day");
        Sync();
        return;
      default:
        return RunJob();
    }
  }

  const math::RandomStream random_{GetParam()};
  uint64_t draws_ = 0;
  // Oldest first.
  std::vector<Log> logs_;
  bool is_renamed_ = false;
  uint64_t last_row_ = 0;
  // The rows of each day that the model has begun, in the order of training.
  std::vector<RowIds> days_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, DailyProperty, ::testing::Range<uint64_t>(1, 7));

TEST_P(DailyProperty, EachRowIsTrainedOnceAndInOrder) {
  while (last_row_ == 0) AddDay();
  RunJob();
  for (int step = 0; step < 40 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    DoSomething();
  }
  RunJob();
  EXPECT_EQ(Planned().size(), last_row_);
  ExpectWeightsOfOneRun();
}

}  // namespace
}  // namespace hedgerow::testing
