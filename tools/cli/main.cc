#include <glog/logging.h>

#include <new>
#include <utility>

#include "framework/cluster/launch.h"
#include "framework/registry/registry.h"
#include "jobs/profiling.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/output.h"
#include "tools/cli/process.h"
#include "tools/cli/ranks.h"

namespace hedgerow::cli {
namespace {

void RunCommand(Invocation& invocation, Cluster& ranks) {
  RequireSameCommand(ranks, invocation);
  for (const std::string& path : invocation.plugins) LoadPlugin(path);
  jobs::Call& call = invocation.call;
  Observe(call.run, invocation.json);
  call.run.cancel = &StopRequested();
  call.run.on_unsaved_work = &CatchStopSignals;
  if (DetectLaunch()) call.run.cluster = &ranks;
  // All ranks take part in this, whichever have the flag.
  const int available = ThreadsOfRank(ranks);
  const int threads = std::exchange(call.run.threads, 0);
  cpu::RunWithThreads(AffordableThreads(threads > 0 ? threads : available), [&] {
    const std::string& profile = invocation.profile;
    if (profile.empty() || profile == "false" || !ranks.leads()) {
      call.Run();
    } else {
      jobs::RunProfiled(call, profile == "true" ? "" : profile);
    }
  });
}

// The ranks outlive the call, so that an error is printed before they part.
void Main(std::span<const std::string> arguments, std::unique_ptr<Cluster>& joined) {
  const std::string faults = TakeRegistrationErrors();
  CHECK(faults.empty()) << faults;
  const auto join = [&](int64_t timeout) -> Cluster& {
    joined = JoinRanks(timeout);
    return joined ? *joined : Cluster::Alone();
  };
  std::unique_ptr<Invocation> invocation;
  try {
    invocation = ParseCommandLine(arguments);
  } catch (const InputError&) {
    // The other ranks may have nothing wrong, and one message will do for all.
    join(Invocation::kRankTimeout).Together([] { throw; });
  }
  if (invocation == nullptr) return;
  Cluster& ranks = join(invocation->rank_timeout);
  ranks.Together([&] { RunCommand(*invocation, ranks); });
}

int Fail(const char* message, int status) {
  Note(StrCat("hedgerow: ", message));
  return status;
}

int StatusOfMain(std::span<const std::string> arguments) {
  std::unique_ptr<Cluster> ranks;
  try {
    Main(arguments, ranks);
    return 0;
  } catch (const InputError& error) {
    return Fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return Fail("out of memory", 1);
  } catch (const std::exception& error) {
    return Fail(error.what(), 1);
  }
}

}  // namespace
}  // namespace hedgerow::cli

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging("hedgerow");
  hedgerow::cli::PrepareProcess();
  return hedgerow::cli::StatusOfMain(std::vector<std::string>(argv + 1, argv + argc));
}
