#include <glog/logging.h>

#include <new>

#include "framework/base/error.h"
#include "framework/registry/plugin.h"
#include "framework/registry/registry.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/command_line.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/process.h"
#include "tools/cli/profile/profile_flag.h"
#include "tools/cli/ranks.h"

namespace hedgerow::cli {
namespace {

void RunCommand(const Command& command, const Operands& operands) {
  RequireSameCommand(command);
  for (const std::string& path : RepeatedFlag("plugin")) LoadPlugin(path);
  // All ranks take part in this, whichever have the flag.
  const int available = ThreadsOfRank();
  const int threads = FLAGS_threads > 0 ? static_cast<int>(FLAGS_threads) : available;
  cpu::RunWithThreads(AffordableThreads(threads), [&] { RunProfiled(command, operands); });
}

void Main(std::span<const std::string> arguments) {
  const std::string faults = TakeRegistrationErrors();
  CHECK(faults.empty()) << faults;
  Invocation invocation;
  try {
    invocation = ParseCommandLine(arguments);
  } catch (const InputError&) {
    // The other ranks may have nothing wrong, and one message will do for all.
    JoinRanks();
    Ranks().Together([] { throw; });
  }
  if (invocation.command == nullptr) {
    Print(invocation.text);
  } else {
    JoinRanks();
    Ranks().Together([&] { RunCommand(*invocation.command, invocation.operands); });
  }
  Flush();
}

int Fail(const char* message, int status) {
  Note(StrCat("hedgerow: ", message));
  return status;
}

int StatusOfMain(std::span<const std::string> arguments) {
  try {
    Main(arguments);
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
  const int status = hedgerow::cli::StatusOfMain(std::vector<std::string>(argv + 1, argv + argc));
  hedgerow::cli::LeaveRanks();
  return status;
}
