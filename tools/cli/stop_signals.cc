#include "tools/cli/stop_signals.h"

#include <csignal>
#include <ctime>

namespace hedgerow::cli {
namespace {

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

void Handle(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

StopSignals::StopSignals() { Handle(&RequestStop); }
StopSignals::~StopSignals() { Handle(SIG_DFL); }

const std::atomic<bool>& StopSignals::requested() { return stop_requested; }

}  // namespace hedgerow::cli
