#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <variant>

#include "jobs/serving/metrics.h"
#include "jobs/serving/served_model.h"

namespace hedgerow::serve {

// Scores requests in order on one thread, whose steps use the whole pool. Requests that arrive
// during a step share the next one, so none waits for a batch to fill. The model changes only
// between two requests.
class ScoringQueue {
 public:
  // A request that is not yet decoded. See DecodeInferRequest.
  struct Request {
    ModelAddress address;
    std::string body = {};
    std::optional<std::string> json_length = std::nullopt;
  };
  // Called once on the scoring thread, with either the response or the error that prevented it.
  using Reply = std::function<void(InferResponse, const std::exception_ptr& error)>;
  // A change may replace the model, or leave none.
  using Change = std::function<void(std::unique_ptr<ServedModel>&)>;

  // A request that has waited for `timeout` is refused. `metrics` must outlive this.
  ScoringQueue(int64_t batch_size, std::chrono::milliseconds timeout, Metrics& metrics);

  // These four are for any thread.
  void Submit(Request request, Reply reply);
  // Has the scoring thread make the change, after the requests that came before.
  std::future<void> Submit(Change change);
  // Null while there is no model.
  std::shared_ptr<const ModelInfo> info() const;
  // Ends Run, once all that was submitted is done.
  void Close();

  // Makes the calling thread the scoring thread, until Close.
  void Run();

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiting {
    Request request;
    Reply reply;
    Clock::time_point deadline;
  };
  struct Decoded {
    InferRequest request;
    Reply reply;
  };
  using Task = std::variant<Waiting, std::packaged_task<void()>>;

  void Push(Task task);
  std::optional<Task> Pop(bool wait);
  void PublishInfo();
  void AddToBatch(Waiting& waiting);
  void FinishBatch();
  void Answer(std::span<Decoded> requests);
  std::vector<InferResponse> ScoreTogether(std::span<const Decoded> requests);

  int64_t batch_size_;
  std::chrono::milliseconds timeout_;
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
