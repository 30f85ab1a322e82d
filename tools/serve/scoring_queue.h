#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <variant>

#include "tools/serve/http/http_server.h"
#include "tools/serve/metrics.h"
#include "tools/serve/served_model.h"

namespace hedgerow::serve {

// Scores requests in order on one thread, whose steps spread over the others. Those that arrive
// during a step share the next, so none waits for company. The model changes only between two
// requests.
class ScoringQueue {
 public:
  // It may replace the model, or leave none.
  using Change = std::function<void(std::unique_ptr<ServedModel>&)>;

  // A request that has waited for `patience` is refused. `metrics` must outlive this.
  ScoringQueue(int64_t batch_size, std::chrono::milliseconds patience, Metrics& metrics);

  // These four are for any thread.
  void Submit(ModelAddress address, HttpRequest request, Respond respond);
  // Has the scoring thread make the change, after the requests that came before.
  std::future<void> Submit(Change change);
  // Null while there is no model.
  std::shared_ptr<const ModelInfo> info() const;
  // Ends Run, once all that was submitted is done.
  void Close();

  // Becomes the scoring thread.
  void Run();

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiting {
    ModelAddress address;
    HttpRequest request;
    Respond respond;
    Clock::time_point deadline;
  };
  struct Decoded {
    InferRequest request;
    Respond respond;
  };
  using Task = std::variant<Waiting, std::packaged_task<void()>>;

  void Push(Task task);
  std::optional<Task> Pop(bool wait);
  void PublishInfo();
  void AddToBatch(Waiting& waiting);
  void FinishBatch();
  void Answer(std::span<Decoded> requests);
  std::vector<HttpResponse> ScoreTogether(std::span<const Decoded> requests);

  int64_t batch_size_;
  std::chrono::milliseconds patience_;
  Metrics* metrics_;

  // These four are the scoring thread's.
  std::unique_ptr<ServedModel> model_;
  std::vector<Decoded> batch_;
  int64_t batch_rows_ = 0;
  size_t batch_bytes_ = 0;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::shared_ptr<const ModelInfo> info_;
  bool closed_ = false;
};

}  // namespace hedgerow::serve
