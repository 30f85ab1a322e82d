#include "tools/cli/serve.h"

#include "hedgerow/hedgerow.h"
#include "jobs/setup/open_data.h"
#include "tools/cli/process.h"
#include "tools/serve/server.h"

namespace hedgerow::cli {
namespace {

struct ServeFlags {
  serve::ServerOptions server;
  int64_t port = server.http.port;
  double poll = std::chrono::duration<double>(server.poll).count();
  double timeout = std::chrono::duration<double>(server.http.timeout).count();
};

std::chrono::milliseconds Milliseconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

void Serve(const jobs::Call& call, const ServeFlags& flags) {
  Require(call.run.place.empty() || call.run.place == "cpu", "--place is ", Quoted{call.run.place},
          ", but `serve` runs only on the cpu");
  serve::ServerOptions options = flags.server;
  serve::HttpOptions& http = options.http;
  Require(http.max_pending_bytes >= http.max_request_bytes, "--max_pending_bytes is ",
          http.max_pending_bytes, ", but must be at least --max_request_bytes, which is ",
          http.max_request_bytes);
  http.port = static_cast<uint16_t>(flags.port);
  http.timeout = Milliseconds(flags.timeout);
  options.path = call.operands[0];
  options.release = api::Version();
  options.model.disabled_passes = call.run.disable_passes;
  options.model.text = jobs::FileOptionsOf(call.options.FilesAt({}));
  options.batch_size = call.run.batch_size.value_or(options.batch_size);
  options.poll = Milliseconds(flags.poll);
  serve::Server server(options);
  PrepareToServe();
  CatchStopSignals(true);
  server.Run(StopRequested());
}

void BindServe(jobs::Call& call) {
  constexpr double kDay = 86400;
  constexpr double kGibibyte = 1 << 30;
  auto& flags = call.Own<ServeFlags>();
  serve::HttpOptions& http = flags.server.http;
  jobs::OptionSet& set = call.options;
  set.Add({"port", "N: The port to listen on; 0 takes a free one. Default: 8000.", 0, UINT16_MAX},
          &flags.port);
  set.Add(
      {"host", "ADDRESS: The IP address to listen on; 0.0.0.0 is all of them. Default: 127.0.0.1."},
      &http.host);
  set.Add({"poll", "SECONDS: Look for a new save this often; 0 keeps the first. Default: 0.25.", 0,
           kDay},
          &flags.poll);
  set.Add(
      {"timeout", "SECONDS: How long a client may be idle or slow, or a request wait. Default: 30.",
       0.001, kDay},
      &flags.timeout);
  set.Add(
      {"max_request_bytes", "N: Refuse a larger body, with 413. Default: 16 MiB.", 1, kGibibyte},
      &http.max_request_bytes);
  set.Add({"max_pending_bytes",
           "N: Hold at most this much of requests and responses, and refuse more with 503. "
           "Default: 256 MiB."},
          &http.max_pending_bytes);
  set.Add({"max_connections", "N: Refuse more connections at once, with 503. Default: 1024.", 1,
           kGibibyte},
          &http.max_connections);
  DeclareServe(set, call.run);
  DeclareOverrides(set, flags.server.model.assignments);
  call.job = [&] {
    Serve(call, flags);
    return jobs::Report();
  };
}

}  // namespace

jobs::Command ServeCommand() {
  return {.group = jobs::Command::Group::kComputing,
          .name = "serve",
          .operands = {"MODEL"},
          .summary = "Answer requests for predictions over HTTP, and follow the model's folder.",
          .example = "serve fm.model --port=8000",
          .required_options = {},
          .has_json = false,
          .bind = &BindServe};
}

}  // namespace hedgerow::cli
