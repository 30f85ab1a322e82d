#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "jobs/serving/service.h"
#include "tools/serve/http/http_server.h"

namespace hedgerow::serve {

struct ServerOptions {
  // The model's folder.
  std::string path;
  // Hedgerow's version, for the server's metadata.
  std::string release;
  HttpOptions http = {};
  // These three are as in ServiceOptions.
  ModelOptions model = {};
  int64_t batch_size = ServiceOptions().batch_size;
  std::chrono::milliseconds poll = ServiceOptions().poll;
};

// Routes the HTTP requests of the Open Inference Protocol to a Service. It logs through glog, with
// a line for each response at verbosity 1.
class Server {
 public:
  // Takes the port, or refuses the address.
  explicit Server(const ServerOptions& options);

  uint16_t port() const { return http_.port(); }

  // Loads the model or throws, and serves until `stop` is set and all requests are answered.
  void Run(const std::atomic<bool>& stop);

 private:
  struct Route;

  void Handle(HttpRequest request, Respond respond);
  HttpResponse Describe(const Route& route);
  void Count(std::string_view target, Status status, double seconds);

  std::string release_;
  HttpServer http_;
  Service service_;
};

// The response that tells a client of an error, with the status that suits its type.
HttpResponse ResponseTo(const std::exception_ptr& error);

}  // namespace hedgerow::serve
