// The names and contents of the logs of `daily`. The parts are a path and its bytes, in turns.
#include <set>

#include "jobs/logs/day_order.h"
#include "jobs/logs/log_index.h"
#include "jobs/logs/stamps.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/click_rows.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> LogsSeeds() {
  return {FuzzInput::Pack(0, {"a.log.1", ClickLog(0, 40), "a.log", ClickLog(0, 50)}),
          FuzzInput::Pack(1, {"dt=2024-03-01/part-00000", "a\n", "year=2024/month=3/day=2/x.gz", "",
                              "31.03.2024", "b"})};
}

void RunLogs(FuzzInput& input) {
  MemoryFileSystem files;
  LogIndex index;
  std::vector<LogName> names;
  std::vector<DataFile> listed;
  const char* entry = input.Choose(2) == 1 ? "" : "l*";
  for (size_t i = 0; i < input.parts().size(); i += 2) {
    listed.push_back({.path = std::string(input.part(i)), .size = 1, .listed_by = entry});
    names.push_back({listed.back()});
    DateColumnsOf(listed.back());
    PutFile(files, "log", input.part(i + 1));
    const LogFile file(files, {"log", std::ssize(input.part(i + 1))});
    index.Find(file);
    LogStamps::Describe(file);
    const Prefix all = file.PrefixOf(INT64_MAX);
    index.Add(file.Describe(all));
    Promise(all.bytes == 0 || index.Find(file).kind == LogMatch::Kind::kSame,
            "a log is known again");
  }
  std::multiset<size_t> ordered;
  for (const std::vector<size_t>& day : OrderDays(names, listed)) {
    ordered.insert(day.begin(), day.end());
  }
  for (size_t i = 0; i < names.size(); ++i) Promise(ordered.count(i) == 1, "a log is in one day");
}

[[maybe_unused]] const bool kLogsAdded = AddFuzzTarget({"logs", LogsSeeds, RunLogs});

}  // namespace
}  // namespace hedgerow::testing
