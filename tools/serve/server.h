#pragma once

#include <atomic>
#include <chrono>
#include <stop_token>
#include <string>

#include "tools/serve/http/http_server.h"
#include "tools/serve/model_follower.h"
#include "tools/serve/route.h"

namespace hedgerow::serve {

struct ServerOptions {
  // The model's folder.
  std::string path;
  // Hedgerow's, for the server's metadata.
  std::string release;
  HttpOptions http = {};
  ModelOptions model = {};
  int64_t batch_size = 1024;
  // Between two looks at the folder. 0 keeps the first version.
  std::chrono::milliseconds poll = std::chrono::milliseconds(250);
  Log log = [](const std::string& /*line*/) {};
};

// Serves a model folder over the Open Inference Protocol. One thread does all HTTP, one follows the
// folder, and the caller's scores.
class Server {
 public:
  // Takes the port, or refuses the address.
  explicit Server(ServerOptions options);

  uint16_t port() const { return http_.port(); }

  // Loads the model or throws, and serves until `stop` is set and all requests are answered.
  void Run(const std::atomic<bool>& stop);

 private:
  void Supervise(const std::atomic<bool>& stop);
  void Follow(const std::stop_token& ended);
  void Handle(HttpRequest request, Respond respond);
  HttpResponse Describe(const Route& route) const;
  void Count(std::string_view target, Status status, double seconds);

  ServerOptions options_;
  HttpServer http_;
  Metrics metrics_;
  ScoringQueue queue_;
  ModelFollower follower_;
};

}  // namespace hedgerow::serve
