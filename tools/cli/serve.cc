#include <gflags/gflags.h>
#include <sys/resource.h>

#include <csignal>

#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/setup.h"
#include "tools/cli/stop_signals.h"
#include "tools/serve/server.h"

DEFINE_string(host, "127.0.0.1", "ADDRESS: The IP address to listen on; 0.0.0.0 is all of them.");
DEFINE_int64(port, 8000, "N: The port to listen on; 0 takes a free one.");
DEFINE_string(poll, "0.25", "SECONDS: Look for a new save this often; 0 keeps the first.");
DEFINE_string(timeout, "30", "SECONDS: How long a client may be idle or slow, or a request wait.");
DEFINE_int64(max_request_bytes, 16 << 20, "N: Refuse a larger body, with 413.");
DEFINE_int64(max_pending_bytes, 256 << 20,
             "N: Hold at most this much of requests and responses, and refuse more with 503.");
DEFINE_int64(max_connections, 1024, "N: Refuse more connections at once, with 503.");

namespace hedgerow::cli {
namespace {

std::chrono::milliseconds SecondsFlag(const char* name, const std::string& text, double least) {
  constexpr double kDay = 86400;
  const double seconds = ParseDouble(text).value_or(-1);
  Require(seconds >= least && seconds <= kDay, "--", name, " is ", Quoted{text},
          ", but must be a number of seconds from ", least, " to ", kDay);
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

serve::HttpOptions HttpFlags() {
  Require(FLAGS_max_pending_bytes >= FLAGS_max_request_bytes, "--max_pending_bytes is ",
          FLAGS_max_pending_bytes, ", but must be at least --max_request_bytes, which is ",
          FLAGS_max_request_bytes);
  return {.host = FLAGS_host,
          .port = static_cast<uint16_t>(FLAGS_port),
          .max_request_bytes = FLAGS_max_request_bytes,
          .max_pending_bytes = FLAGS_max_pending_bytes,
          .max_connections = FLAGS_max_connections,
          .timeout = SecondsFlag("timeout", FLAGS_timeout, 0.001)};
}

// Connections must not use up the files that a new save needs, and a closed log must not end the
// server.
void PrepareToServe() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

void Serve(const Operands& operands) {
  Require(FLAGS_place == "cpu", "--place is ", Quoted{FLAGS_place},
          ", but `serve` runs only on the cpu");
  serve::Server server(
      {.path = operands[0],
       .release = HEDGEROW_VERSION,
       .http = HttpFlags(),
       .model = {RepeatedFlag("set"), SplitNames(FLAGS_disable_passes), FileFlags()},
       .batch_size = FLAGS_batch_size,
       .poll = SecondsFlag("poll", FLAGS_poll, 0)});
  PrepareToServe();
  const StopSignals signals;
  server.Run(StopSignals::requested());
}

HEDGEROW_COMMAND(Group::kComputing, "serve", {"MODEL"},
                 "Answer requests for predictions over HTTP, and follow the model's folder.",
                 "serve fm.model --port=8000", {},
                 {"port", "host", "poll", "timeout", "max_request_bytes", "max_pending_bytes",
                  "max_connections", "batch_size", "separator", "decimal", "set", "plugin",
                  "threads", "place", "disable_passes"},
                 &Serve);

}  // namespace
}  // namespace hedgerow::cli
