#include "tools/serve/server.h"

#include <glog/logging.h>

#include <charconv>
#include <new>
#include <span>

#include "framework/io/json.h"

namespace hedgerow::serve {
namespace {

void LogToGlog(LogLevel level, const std::string& line) {
  if (level == LogLevel::kWarning) {
    LOG(WARNING) << line;
  } else {
    LOG(INFO) << line;
  }
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (uint8_t escaped = 0;
        byte == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, escaped, 16).ptr == &text[at + 2] + 1) {
      byte = escaped;
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

HttpResponse InferHttpResponse(InferResponse response) {
  HttpResponse http{.body = std::move(response.body), .json_length = response.json_length};
  if (http.json_length) http.content_type = "application/octet-stream";
  return http;
}

}  // namespace

// What a request's target asks for.
struct Server::Route {
  enum class Kind : uint8_t {
    kUnknown,
    kLive,
    kReady,
    kServerMetadata,
    kMetrics,
    // These three name a model.
    kModelMetadata,
    kModelReady,
    kInfer,
  };

  static Route Parse(std::string_view target) {
    constexpr std::string_view kModels = "/v2/models/";
    std::string_view path = target.substr(0, target.find('?'));
    if (path.ends_with('/')) path.remove_suffix(1);
    if (path.starts_with(kModels)) return ParseModel(path.substr(kModels.size()));
    if (path == "/v2") return {Kind::kServerMetadata, "metadata"};
    if (path == "/v2/health/live") return {Kind::kLive, "health"};
    if (path == "/v2/health/ready") return {Kind::kReady, "health"};
    if (path == "/metrics") return {Kind::kMetrics, "metrics"};
    return {};
  }

  // Parses NAME[/versions/VERSION][/ready|/infer].
  static Route ParseModel(std::string_view path) {
    const std::vector<std::string> parts = Split(path, '/');
    ModelAddress model{PercentDecoded(parts[0])};
    std::span<const std::string> rest = std::span(parts).subspan(1);
    if (rest.size() >= 2 && rest[0] == "versions") {
      model.version = PercentDecoded(rest[1]);
      rest = rest.subspan(2);
    }
    if (rest.empty()) return {Kind::kModelMetadata, "metadata", std::move(model)};
    if (rest.size() > 1) return {};
    if (rest[0] == "ready") return {Kind::kModelReady, "health", std::move(model)};
    if (rest[0] == "infer") return {Kind::kInfer, "infer", std::move(model)};
    return {};
  }

  Kind kind = Kind::kUnknown;
  // The route's label in the metrics.
  std::string_view label = "other";
  ModelAddress model = {};
};

HttpResponse ResponseTo(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const NotFoundError& cause) {
    return ErrorResponse(Status::kNotFound, cause.what());
  } catch (const InputError& cause) {
    return ErrorResponse(Status::kBadRequest, cause.what());
  } catch (const UnavailableError& cause) {
    return ErrorResponse(Status::kUnavailable, cause.what());
  } catch (const std::bad_alloc&) {
    return ErrorResponse(Status::kUnavailable, "the server is out of memory");
  } catch (const std::exception& cause) {
    return ErrorResponse(Status::kInternalError, cause.what());
  }
}

Server::Server(const ServerOptions& options)
    : release_(options.release),
      http_(options.http),
      service_(
          {options.path, options.model, options.batch_size, options.http.timeout, options.poll},
          &LogToGlog) {}

void Server::Run(const std::atomic<bool>& stop) {
  service_.Run([&] {
    if (const std::shared_ptr<const ModelInfo> model = service_.queue().info()) {
      LOG(INFO) << StrCat("Serving ", Quoted{model->name}, " at version ", model->version, " on ",
                          http_.Url());
    }
    http_.Run({.handle = std::bind_front(&Server::Handle, this),
               .count = std::bind_front(&Server::Count, this)},
              stop);
    LOG(INFO) << "Stopped, with every request answered.";
  });
}

void Server::Handle(HttpRequest request, Respond respond) {
  Route route = Route::Parse(request.target);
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
  if (infers) {
    return service_.queue().Submit(
        {std::move(route.model), std::move(request.body), std::move(request.json_length)},
        [send = std::move(respond)](InferResponse response, const std::exception_ptr& error) {
          send(error ? ResponseTo(error) : InferHttpResponse(std::move(response)));
        });
  }
  try {
    respond(Describe(route));
  } catch (const Error&) {
    respond(ResponseTo(std::current_exception()));
  }
}

HttpResponse Server::Describe(const Route& route) {
  using Kind = Route::Kind;
  const std::shared_ptr<const ModelInfo> model = service_.queue().info();
  if (route.kind == Kind::kLive) return {.body = JsonObject().Add("live", true).Line()};
  if (route.kind == Kind::kServerMetadata) return {.body = ServerMetadata(release_)};
  if (route.kind == Kind::kMetrics) {
    const Metrics::Gauges gauges{http_.connections(), http_.pending_bytes(), model.get()};
    return {.body = service_.metrics().Page(gauges),
            .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }
  const bool of_server = route.kind == Kind::kReady;
  RequireServed(of_server && model ? ModelAddress{model->name} : route.model, model.get());
  if (route.kind == Kind::kModelMetadata) return {.body = ModelMetadata(*model)};
  if (http_.draining()) return ErrorResponse(Status::kUnavailable, "the server is stopping");
  JsonObject ready;
  if (!of_server) ready.Add("name", model->name);
  return {.body = ready.Add("ready", true).Line()};
}

void Server::Count(std::string_view target, Status status, double seconds) {
  const Route route = Route::Parse(target);
  const auto code = static_cast<int>(status);
  VLOG(1) << StrCat(code, " for ", Quoted{target}, " in ", std::llround(seconds * 1e6), " us");
  service_.metrics().CountResponse(route.label, code);
  if (route.kind == Route::Kind::kInfer && status == Status::kOk)
    service_.metrics().TimeInference(seconds);
}

}  // namespace hedgerow::serve
