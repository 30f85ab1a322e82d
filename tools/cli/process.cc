#include "tools/cli/process.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

namespace hedgerow::cli {
namespace {

// TBB throws from its own threads if it cannot start another, where nothing can catch it.
[[noreturn]] void ExitOnUncaught() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    static_cast<void>(
        std::fprintf(stderr, "hedgerow: %s; fewer --threads may help\n", error.what()));
    std::_Exit(1);
  }
  std::abort();
}

}  // namespace

void PrepareProcess() {
  std::set_terminate(&ExitOnUncaught);
  // A limit on the size of files then fails a write, instead of killing the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

int AffordableThreads(int wanted) {
  // A thread reserves its stack and 64 MiB for malloc. This leaves most of the space to the model.
  constexpr rlim_t kBytesPerThread = rlim_t{256} << 20;
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) != 0) return wanted;
  return static_cast<int>(std::clamp<rlim_t>(space.rlim_cur / kBytesPerThread, 1, wanted));
}

}  // namespace hedgerow::cli
