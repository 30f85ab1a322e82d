
#include "jobs/profiling.h"

#include <algorithm>

#include "executor/profile/chrome_trace.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/monitor/profile_text.h"
#include "jobs/setup/open_data.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::jobs {
namespace {

// They take 24 MB of memory, and about 100 MB in the file.
constexpr int64_t kMostTraceEvents = 1'000'000;

bool BeginsTrace(std::string_view start) {
  return start.starts_with(R"({"traceEvents":)") && start.contains(R"("hedgerow"})");
}

// All that the call names, whichever its command.
OutputPaths::Protected PathsInUse(const Call& call) {
  OutputPaths::Protected paths;
  for (const char* name : {"schema", "log", "report", "tensorboard", "cache"}) {
    std::ranges::copy(call.TextsOf(name), std::back_inserter(paths.files));
  }
  for (const char* name : {"out", "export", "resume", "load", "warm_start"}) {
    std::ranges::copy(call.TextsOf(name), std::back_inserter(paths.models));
  }
  for (const std::string& operand : call.operands) {
    const bool is_model = LocalFileSystem().Stat(operand).kind == FileInfo::Kind::kFolder;
    (is_model ? paths.models : paths.files).push_back(operand);
  }
  for (const char* option : {"--train", "--eval", "--data"}) {
    const Names lists = call.TextsOf(option + 2);
    if (!lists.empty()) std::ranges::copy(ListPaths(option, lists), std::back_inserter(paths.data));
  }
  for (const std::string& feed : call.TextsOf("feed")) paths.data.push_back({feed, std::nullopt});
  return paths;
}

void ReportProfile(const Job& job, const Profile& profile, const std::string& trace_path) {
  job.Say(std::string(Trim(ProfileText(profile, cpu::CurrentThreads()))));
  if (trace_path.empty()) return;
  WithContext("--profile",
              [&] { WriteChromeTrace(profile, *LocalFileSystem().Create(trace_path)); });
  if (const int64_t dropped = profile.recorder().dropped_events(); dropped > 0) {
    job.Say(StrCat("The trace holds the first ", Grouped(kMostTraceEvents), " events, and lacks ",
                   Grouped(dropped), ". The tables cover them all."));
  }
}

// The job's own failure is the one to exit with.
void ReportProfileOfFailure(const Job& job, const Profile& profile, const std::string& trace_path) {
  const auto has_stepped = [&](PassKind pass) {
    return profile.TotalsOf(pass, Stage::kFirstStep).calls > 0;
  };
  if (std::ranges::none_of(kPassKinds, has_stepped)) return;
  try {
    ReportProfile(job, profile, trace_path);
  } catch (const Error& error) {
    job.Say(StrCat("Warning: ", error.what()));
  }
}

}  // namespace

void RunProfiled(Call& call, const std::string& trace_path) {
  const Job job(call.run);
  if (!trace_path.empty()) {
    const Names overwrite = call.TextsOf("overwrite");
    OutputPaths(PathsInUse(call), !overwrite.empty() && IsTrue(overwrite[0]))
        .ClaimFile({"--profile", "a trace", BeginsTrace}, trace_path);
  }
  Profile profile(trace_path.empty() ? 0 : kMostTraceEvents);
  try {
    const Timed timed(Stage::kCommand);
    call.Run();
  } catch (const Error&) {
    ReportProfileOfFailure(job, profile, trace_path);
    throw;
  }
  ReportProfile(job, profile, trace_path);
}

}  // namespace hedgerow::jobs
