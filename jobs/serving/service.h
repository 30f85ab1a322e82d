#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "jobs/serving/model_follower.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow::serve {

struct ServiceOptions {
  // The model's folder.
  std::string path;
  ModelOptions model = {};
  // The most rows that one step scores.
  int64_t batch_size = 1024;
  // A request that has waited this long for its turn is refused.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // How often to look for a new save. 0 keeps the first version.
  std::chrono::milliseconds poll = std::chrono::milliseconds(250);
};

// A server without its transport: it scores requests with the newest model of a folder.
class Service {
 public:
  Service(const ServiceOptions& options, Log log);

  // Any thread may use these two.
  ScoringQueue& queue() { return queue_; }
  Metrics& metrics() { return metrics_; }

  // Loads the model or throws. Then calls `transport`, which submits requests, on a second thread,
  // follows the folder on a third, and scores on the caller's. Returns once `transport` has
  // returned and all requests are answered.
  void Run(FunctionRef<void()> transport);

 private:
  void Follow(const std::stop_token& stop);

  std::chrono::milliseconds poll_;
  Metrics metrics_;
  ScoringQueue queue_;
  ModelFollower follower_;
};

}  // namespace hedgerow::serve
