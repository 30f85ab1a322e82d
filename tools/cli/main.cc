#include <glog/logging.h>

#include <new>

#include "framework/error.h"
#include "framework/plugin.h"
#include "framework/registry.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/command_line.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/process.h"
#include "tools/cli/profile/profile_flag.h"

namespace hedgerow::cli {
namespace {

void Main(std::span<const std::string> arguments) {
  const std::string faults = TakeRegistrationErrors();
  CHECK(faults.empty()) << faults;
  const Invocation invocation = ParseCommandLine(arguments);
  if (invocation.command == nullptr) {
    Print(invocation.text);
  } else {
    for (const std::string& path : RepeatedFlag("plugin")) LoadPlugin(path);
    const int threads =
        FLAGS_threads > 0 ? static_cast<int>(FLAGS_threads) : cpu::AvailableThreads();
    cpu::RunWithThreads(AffordableThreads(threads),
                        [&] { RunProfiled(*invocation.command, invocation.operands); });
  }
  Flush();
}

int Fail(const char* message, int status) {
  Note(StrCat("hedgerow: ", message));
  return status;
}

}  // namespace
}  // namespace hedgerow::cli

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging("hedgerow");
  hedgerow::cli::PrepareProcess();
  try {
    hedgerow::cli::Main(std::vector<std::string>(argv + 1, argv + argc));
    return 0;
  } catch (const hedgerow::InputError& error) {
    return hedgerow::cli::Fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return hedgerow::cli::Fail("out of memory", 1);
  } catch (const std::exception& error) {
    return hedgerow::cli::Fail(error.what(), 1);
  }
}
