#include "tools/cli/process.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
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

std::atomic<bool> stop_requested = false;
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler may take no lock");

std::atomic<std::time_t> first_request = 0;

void RequestStop(int signal) {
  // One request often arrives twice at once: sent to the process, and to its group.
  constexpr std::time_t kEchoSeconds = 1;
  const std::time_t now = std::time(nullptr);
  if (!stop_requested) first_request = now;
  stop_requested = true;
  if (signal != SIGINT || now - first_request <= kEchoSeconds) return;
  static_cast<void>(std::signal(SIGINT, SIG_DFL));
  static_cast<void>(std::raise(SIGINT));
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

void PrepareToServe() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

void CatchStopSignals(bool catches) {
  struct sigaction action = {};
  action.sa_handler = catches ? &RequestStop : SIG_DFL;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
  // A request that came during the last save has nothing left to stop.
  if (!catches) stop_requested = false;
}

const std::atomic<bool>& StopRequested() { return stop_requested; }

}  // namespace hedgerow::cli
