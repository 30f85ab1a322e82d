#include "tools/serve/server.h"

#include <thread>

#include "framework/io/json.h"
#include "tools/serve/responses.h"

namespace hedgerow::serve {

Server::Server(ServerOptions options)
    : options_(std::move(options)),
      http_(options_.http),
      queue_(options_.batch_size, options_.http.timeout, metrics_),
      follower_(LocalFileSystem(), options_.path, options_.model, queue_, metrics_, options_.log) {}

void Server::Run(const std::atomic<bool>& stop) {
  std::future<void> supervisor = std::async(std::launch::async, [&] {
    try {
      Supervise(stop);
    } catch (...) {
      queue_.Close();
      throw;
    }
    queue_.Close();
  });
  queue_.Run();
  supervisor.get();
}

void Server::Supervise(const std::atomic<bool>& stop) {
  follower_.Start();
  const std::shared_ptr<const ModelInfo> model = queue_.info();
  options_.log(
      StrCat("Serving ", Quoted{model->name}, " at version ", model->version, " on ", http_.Url()));
  const std::jthread following([&](const std::stop_token& ended) { Follow(ended); });
  http_.Run({.handle = std::bind_front(&Server::Handle, this),
             .count = std::bind_front(&Server::Count, this)},
            stop);
  options_.log("Stopped, with every request answered.");
}

void Server::Follow(const std::stop_token& ended) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point due = Clock::now() + options_.poll;
  while (options_.poll.count() > 0 && !ended.stop_requested()) {
    std::this_thread::sleep_until(std::min(due, Clock::now() + kStopCheck));
    if (Clock::now() < due) continue;
    follower_.Poll();
    due = Clock::now() + options_.poll;
  }
}

void Server::Handle(HttpRequest request, Respond respond) {
  Route route = ParseRoute(request.target);
  const bool infers = route.kind == Route::Kind::kInfer;
  if (route.kind == Route::Kind::kUnknown) {
    return respond(ErrorResponse(Status::kNotFound,
                                 StrCat("there is no route ", Quoted{request.target},
                                        "; predictions come from POST /v2/models/NAME/infer")));
  }
  if (request.method != (infers ? "POST" : "GET")) {
    HttpResponse refusal = ErrorResponse(Status::kMethodNotAllowed,
                                         StrCat("this route takes ", infers ? "POST" : "GET"));
    refusal.allowed_methods = infers ? "POST" : "GET, HEAD";
    return respond(std::move(refusal));
  }
  if (infers) return queue_.Submit(std::move(route.model), std::move(request), std::move(respond));
  try {
    respond(Describe(route));
  } catch (const HttpError&) {
    respond(ResponseToCurrentError());
  }
}

HttpResponse Server::Describe(const Route& route) const {
  using Kind = Route::Kind;
  const std::shared_ptr<const ModelInfo> model = queue_.info();
  if (route.kind == Kind::kLive) return {.body = JsonObject().Add("live", true).Line()};
  if (route.kind == Kind::kServerMetadata) return ServerMetadata(options_.release);
  if (route.kind == Kind::kMetrics) {
    return {.body = metrics_.Page({http_.connections(), http_.pending_bytes(), model.get()}),
            .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  const bool of_server = route.kind == Kind::kReady;
  RequireServed(of_server && model ? ModelAddress{model->name} : route.model, model.get());
  if (route.kind == Kind::kModelMetadata) return ModelMetadata(*model);
  if (http_.draining()) throw HttpError(Status::kUnavailable, "the server is stopping");
  JsonObject ready;
  if (!of_server) ready.Add("name", model->name);
  return {.body = ready.Add("ready", true).Line()};
}

void Server::Count(std::string_view target, Status status, double seconds) {
  const Route route = ParseRoute(target);
  metrics_.CountResponse(route.Label(), status);
  if (route.kind == Route::Kind::kInfer && status == Status::kOk) metrics_.TimeInference(seconds);
}

}  // namespace hedgerow::serve
