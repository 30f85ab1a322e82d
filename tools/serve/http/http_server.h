#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hedgerow::serve {

// The statuses that the server sends.
enum class Status : uint16_t {
  kOk = 200,
  kBadRequest = 400,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kTooLarge = 413,
  kUnsupportedEncoding = 415,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

struct HttpRequest {
  // HEAD arrives as GET.
  std::string method;
  std::string target;
  // The text of the header Inference-Header-Content-Length.
  std::optional<std::string> json_length = std::nullopt;
  std::string body = {};
};

struct HttpResponse {
  Status status = Status::kOk;
  std::string body = {};
  std::string_view content_type = "application/json";
  // Set if binary tensors follow so many bytes of JSON.
  std::optional<size_t> json_length = std::nullopt;
  // The Allow header, which goes with kMethodNotAllowed.
  std::string_view allowed_methods = {};
};

// The body is {"error": message}.
HttpResponse ErrorResponse(Status status, std::string_view message);

struct HttpOptions {
  // An IPv4 or IPv6 address, or "localhost".
  std::string host = "127.0.0.1";
  // 0 takes a free one.
  uint16_t port = 8000;
  int64_t max_request_bytes = int64_t{16} << 20;
  // For the bodies of all requests and responses that the server holds.
  int64_t max_pending_bytes = int64_t{256} << 20;
  int64_t max_connections = 1024;
  // How long a client has to send the headers, then to send the body, then to take the response.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

// Gives a request its response. Call it once, from any thread.
using Respond = std::function<void(HttpResponse)>;

// Both are called on the server's thread, and must not block it.
struct HttpHandlers {
  std::function<void(HttpRequest, Respond)> handle;
  // It sees every response, even the server's own refusals. Time runs from the end of the headers.
  std::function<void(std::string_view target, Status, double seconds)> count;
};

// HTTP/1.1 for any number of connections on one thread, within the limits of its options.
class HttpServer {
 public:
  // Takes the port, or refuses the address. Clients wait until Run.
  explicit HttpServer(const HttpOptions& options);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  uint16_t port() const;
  // "http://127.0.0.1:8000"
  std::string Url() const;

  // Serves on the calling thread. Once `stop` is set it drains: it takes no more connections,
  // closes each after its current request, and returns when none is left.
  void Run(HttpHandlers handlers, const std::atomic<bool>& stop);

  // These three are for handlers.
  bool draining() const;
  int64_t connections() const;
  int64_t pending_bytes() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace hedgerow::serve
