#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tools/serve/http/message.h"

namespace hedgerow::serve {

struct HttpOptions {
  // An IPv4 or IPv6 address, or "localhost".
  std::string host = "127.0.0.1";
  // 0 takes a free one.
  uint16_t port = 8000;
  int64_t max_request_bytes = int64_t{16} << 20;
  // For the bodies of all requests and responses that the server holds.
  int64_t max_pending_bytes = int64_t{256} << 20;
  int64_t max_connections = 1024;
  // For each of these: the next request's headers, its body, and taking the response.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

// A signal handler can only set a flag, so those who wait for that look at it this often.
inline constexpr std::chrono::milliseconds kStopCheck(50);

// Gives a request its response. Call it once, from any thread.
using Respond = std::function<void(HttpResponse)>;

// Both are called on the server's thread, and must not block it.
struct HttpHandlers {
  std::function<void(HttpRequest, Respond)> handle;
  // For each response, the server's own refusals too. Time runs from the end of the headers.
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
