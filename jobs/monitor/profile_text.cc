#include "jobs/monitor/profile_text.h"

#include <algorithm>

#include "executor/profile/step_cost.h"
#include "framework/base/text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

using RowTotals = cpu::Recorder::Totals;
using Lapse = std::chrono::duration<double>;
using TextTable = std::vector<std::vector<std::string>>;

constexpr const char* kDoesNotApply = "-";

std::string InMilliseconds(Lapse time) { return Fixed(time.count() * 1e3, 2); }

std::string MeanMicroseconds(Lapse time, int64_t calls) {
  return Fixed(time.count() * 1e6 / static_cast<double>(calls), 1);
}

std::string ShareText(double part, double whole) {
  return whole > 0 ? Fixed(100 * part / whole, 1) + "%" : kDoesNotApply;
}

// The columns from `first_number` on are flush right.
std::string WithNumbersAligned(TextTable table, size_t first_number) {
  for (size_t column = first_number; column < table.front().size(); ++column) {
    size_t width = 0;
    for (const auto& row : table) {
      if (column < row.size()) width = std::max(width, row[column].size());
    }
    for (auto& row : table) {
      if (column < row.size()) row[column].insert(0, width - row[column].size(), ' ');
    }
  }
  return FormatColumns(table);
}

// Of the stages of that kind of pass, or of all.
Lapse WorkOfStages(const Profile& profile, std::optional<PassKind> pass) {
  Lapse work{};
  for (int row = 0; row < std::ssize(profile.rows()); ++row) {
    const Profile::Row& named = profile.rows()[row];
    if (named.type.empty() && named.pass == pass.value_or(named.pass)) {
      work += profile.recorder().TotalsOf(row).work;
    }
  }
  return work;
}

std::string StageTable(const Profile& profile) {
  const Lapse all_work = WorkOfStages(profile, std::nullopt);
  TextTable table = {{"stage", "calls", "total ms", "mean us", "work ms", "share", "serial ms"}};
  const auto add = [&](const std::string& name, int64_t calls, Lapse time) {
    table.push_back({name, Grouped(calls), InMilliseconds(time), MeanMicroseconds(time, calls)});
  };
  const auto add_work = [&](Lapse work) {
    table.back().push_back(InMilliseconds(work));
    table.back().push_back(ShareText(work.count(), all_work.count()));
  };
  for (int row = 0; row < std::ssize(profile.rows()); ++row) {
    const Profile::Row& named = profile.rows()[row];
    const RowTotals totals = profile.recorder().TotalsOf(row);
    if (!named.type.empty() || totals.calls == 0) continue;
    if (named.stage == Stage::kPass) {
      add(NameOf(named.pass), totals.calls, totals.elapsed);
      add_work(WorkOfStages(profile, named.pass));
    }
    add(StrCat(named.pass == PassKind::kNone ? "" : "  ", named.name), totals.calls, totals.time);
    if (IsWait(named.stage)) continue;
    add_work(totals.work);
    if (!RunsAhead(named.pass, named.stage)) table.back().push_back(InMilliseconds(totals.serial));
  }
  return WithNumbersAligned(std::move(table), 1);
}

std::string OperatorTable(const Profile& profile, PassKind pass) {
  std::vector<std::pair<const Profile::Row*, RowTotals>> operators;
  RowTotals between = profile.TotalsOf(pass, Stage::kFirstStep);
  between += profile.TotalsOf(pass, Stage::kStep);
  for (int row = 0; row < std::ssize(profile.rows()); ++row) {
    const Profile::Row& named = profile.rows()[row];
    const RowTotals totals = profile.recorder().TotalsOf(row);
    if (named.type.empty() || named.pass != pass || totals.calls == 0) continue;
    operators.emplace_back(&named, totals);
    if (named.stage != Stage::kStep) continue;
    between.work -= totals.work;
    between.serial -= totals.serial - totals.hidden;
  }
  std::ranges::stable_sort(operators, std::greater(),
                           [](const auto& entry) { return entry.second.work; });

  const double pass_work = WorkOfStages(profile, pass).count();
  TextTable table = {{StrCat("operator in ", NameOf(pass)), "type", "calls", "total ms", "mean us",
                      "work us", "share", "tasks", "span us", "serial us", "on path"}};
  for (const auto& [named, totals] : operators) {
    const int64_t calls = totals.calls;
    table.push_back(
        {Printable(named->name), Printable(named->type), Grouped(calls),
         InMilliseconds(totals.time), MeanMicroseconds(totals.time, calls),
         MeanMicroseconds(totals.work, calls), ShareText(Lapse(totals.work).count(), pass_work),
         Fixed(static_cast<double>(totals.tasks) / static_cast<double>(calls), 1),
         MeanMicroseconds(totals.span, calls), MeanMicroseconds(totals.serial, calls),
         RunsAhead(pass, named->stage) ? "ahead"
                                       : MeanMicroseconds(totals.serial - totals.hidden, calls)});
  }
  // The threads of further GPUs run their operators outside the step's own time.
  if (!profile.used_gpu()) {
    table.push_back({"(between operators)", "", Grouped(between.calls), "", "",
                     MeanMicroseconds(between.work, between.calls),
                     ShareText(Lapse(between.work).count(), pass_work), "", "", "",
                     MeanMicroseconds(between.serial, between.calls)});
  }
  return WithNumbersAligned(std::move(table), 2);
}

std::string StepCostText(PassKind pass, const StepCost& cost) {
  const auto line = [&](const char* name, double seconds) -> std::vector<std::string> {
    return {"", name, MeanMicroseconds(Lapse(seconds), 1) + " us", ShareText(seconds, cost.work)};
  };
  TextTable table = {line("work, on all threads", cost.work), line("serial share", cost.serial),
                     line("span", cost.span)};
  if (cost.reading > 0) table.push_back(line("reading, one thread at a time", cost.reading));
  table.push_back({"", "most speed-up over one thread", Fixed(cost.MostSpeedUp(), 1) + "x"});
  return StrCat("A step of ", NameOf(pass), ", as the mean of ", Grouped(cost.steps), ":\n",
                WithNumbersAligned(std::move(table), 2));
}

}  // namespace

std::string ProfileText(const Profile& profile, int threads) {
  std::vector<std::string> parts = {StrCat(
      "Profile: ", InMilliseconds(profile.TotalsOf(PassKind::kNone, Stage::kCommand).elapsed),
      " ms on ", threads, threads == 1 ? " thread" : " threads", ", with ",
      InMilliseconds(WorkOfStages(profile, std::nullopt)), " ms of work.\n",
      profile.used_gpu()
          ? "All times are the host's. For an operator on a GPU, that is the time to "
            "launch it, and not to run it.\n"
          : "")};
  parts.push_back(StageTable(profile));
  for (const PassKind pass : kPassKinds) {
    const std::optional<StepCost> cost = CostOfStep(profile, pass);
    if (!cost) continue;
    parts.push_back(OperatorTable(profile, pass));
    parts.push_back(StepCostText(pass, *cost));
  }
  return Join(parts, "\n");
}

}  // namespace hedgerow::jobs
