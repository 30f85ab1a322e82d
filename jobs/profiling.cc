#include "tools/cli/profile/profile_flag.h"

#include <gflags/gflags.h>

#include <algorithm>

#include "executor/profile/chrome_trace.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/flags.h"
#include "tools/cli/monitor/output_paths.h"
#include "tools/cli/output.h"
#include "tools/cli/profile/profile_text.h"
#include "tools/cli/ranks.h"

DEFINE_string(profile, "",
              "[FILE]: Print the time of each stage and operator to standard error. With a file, "
              "also write a Chrome trace there, for Perfetto.");

namespace hedgerow::cli {
namespace {

// They take 24 MB of memory, and about 100 MB in the file.
constexpr int64_t kMostTraceEvents = 1'000'000;

bool BeginsTrace(std::string_view start) {
  return start.starts_with(R"({"traceEvents":[)") &&
         start.find(R"("args":{"name":"hedgerow"})") != start.npos;
}

std::vector<std::string> ValuesOfFlags(std::initializer_list<const char*> names) {
  std::vector<std::string> values;
  for (const char* name : names) std::ranges::copy(RepeatedFlag(name), std::back_inserter(values));
  return values;
}

// All that the command line names, whichever the command.
OutputPaths::Protected PathsInUse(const Operands& operands) {
  OutputPaths::Protected paths{
      .files = ValuesOfFlags({"schema", "log", "report", "tensorboard", "cache"}),
      .models = ValuesOfFlags({"out", "export", "resume", "load", "warm_start"})};
  for (const std::string& operand : operands) {
    const bool is_model = LocalFileSystem().Stat(operand).kind == FileInfo::Kind::kFolder;
    (is_model ? paths.models : paths.files).push_back(operand);
  }
  for (const char* flag : {"train", "eval", "data"}) {
    for (const std::string& list : RepeatedFlag(flag)) {
      std::ranges::copy(
          WithContext(StrCat("--", flag), [&] { return ListDataFiles(LocalFileSystem(), list); }),
          std::back_inserter(paths.data));
    }
  }
  if (!FLAGS_feed.empty()) paths.data.push_back({FLAGS_feed, std::nullopt});
  return paths;
}

void ReportProfile(const Profile& profile, const std::string& trace_path) {
  Note(Trim(ProfileText(profile, cpu::CurrentThreads())));
  if (trace_path.empty()) return;
  WithContext("--profile",
              [&] { WriteChromeTrace(profile, *LocalFileSystem().Create(trace_path)); });
  if (const int64_t dropped = profile.recorder().dropped_events(); dropped > 0) {
    Note(StrCat("The trace holds the first ", Grouped(kMostTraceEvents), " events, and lacks ",
                Grouped(dropped), ". The tables cover them all."));
  }
}

// The command's own failure is the one to exit with.
void ReportProfileOfFailure(const Profile& profile, const std::string& trace_path) {
  const auto has_stepped = [&](PassKind pass) {
    return profile.TotalsOf(pass, Stage::kFirstStep).calls > 0;
  };
  if (std::ranges::none_of(kPassKinds, has_stepped)) return;
  try {
    ReportProfile(profile, trace_path);
  } catch (const Error& error) {
    Note(StrCat("Warning: ", error.what()));
  }
}

}  // namespace

void RunProfiled(const Command& command, const Operands& operands) {
  if (FLAGS_profile.empty() || FLAGS_profile == "false" || !Ranks().leads())
    return command.run(operands);
  const std::string trace_path = FLAGS_profile == "true" ? "" : FLAGS_profile;
  if (!trace_path.empty())
    OutputPaths(PathsInUse(operands)).ClaimFile({"--profile", "a trace", BeginsTrace}, trace_path);
  Profile profile(trace_path.empty() ? 0 : kMostTraceEvents);
  try {
    const Timed timed(Stage::kCommand);
    command.run(operands);
    Flush();
  } catch (const Error&) {
    ReportProfileOfFailure(profile, trace_path);
    throw;
  }
  ReportProfile(profile, trace_path);
}

}  // namespace hedgerow::cli
