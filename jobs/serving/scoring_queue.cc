#include "jobs/serving/scoring_queue.h"

namespace hedgerow::serve {
namespace {

// A request is many times larger once decoded, so few large ones may wait together.
constexpr size_t kBatchBodyBytes = size_t{4} << 20;

}  // namespace

ScoringQueue::ScoringQueue(int64_t batch_size, std::chrono::milliseconds timeout, Metrics& metrics)
    : batch_size_(batch_size), timeout_(timeout), metrics_(&metrics) {}

void ScoringQueue::Submit(Request request, Reply reply) {
  Push(Waiting{std::move(request), std::move(reply), Clock::now() + timeout_});
}

std::future<void> ScoringQueue::Submit(Change change) {
  std::packaged_task<void()> task([this, change = std::move(change)] {
    try {
      change(model_);
    } catch (...) {
      PublishInfo();
      throw;
    }
    PublishInfo();
  });
  std::future<void> done = task.get_future();
  Push(std::move(task));
  return done;
}

std::shared_ptr<const ModelInfo> ScoringQueue::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

void ScoringQueue::PublishInfo() {
  auto info = model_ ? std::make_shared<ModelInfo>(model_->info()) : nullptr;
  const std::scoped_lock lock(mutex_);
  info_ = std::move(info);
}

void ScoringQueue::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

void ScoringQueue::Push(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_one();
}

std::optional<ScoringQueue::Task> ScoringQueue::Pop(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) changed_.wait(lock, [&] { return closed_ || !tasks_.empty(); });
  if (tasks_.empty()) return std::nullopt;
  std::optional<Task> task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

void ScoringQueue::Run() {
  while (true) {
    const bool is_idle = batch_.empty();
    std::optional<Task> task = Pop(/*wait=*/is_idle);
    if (!task && is_idle) return;
    if (Waiting* waiting = task ? std::get_if<Waiting>(&*task) : nullptr) {
      AddToBatch(*waiting);
      continue;
    }
    FinishBatch();
    if (task) std::get<std::packaged_task<void()>> (*task)();
  }
}

void ScoringQueue::AddToBatch(Waiting& waiting) {
  try {
    if (Clock::now() > waiting.deadline) {
      throw UnavailableError(
          "the server is overloaded: the request has waited for the whole timeout");
    }
    RequireServed(waiting.request.address, model_ ? &model_->info() : nullptr);
    InferRequest request = DecodeInferRequest(waiting.request.body, waiting.request.json_length);
    const int64_t rows = request.rows();
    Require(rows <= kMostPredictions / model_->info().width, "the response to ", rows,
            " rows would be past the limit of ", kMostPredictions, " numbers");
    if (batch_rows_ + rows > batch_size_) FinishBatch();
    // The reply moves last, as a failure before that still needs it.
    batch_.emplace_back(Decoded{std::move(request), nullptr}).reply = std::move(waiting.reply);
    batch_rows_ += rows;
    batch_bytes_ += waiting.request.body.size();
  } catch (const std::exception&) {
    waiting.reply({}, std::current_exception());
  }
  if (batch_rows_ >= batch_size_ || batch_bytes_ >= kBatchBodyBytes) FinishBatch();
}

void ScoringQueue::FinishBatch() {
  if (!batch_.empty()) Answer(batch_);
  batch_.clear();
  batch_rows_ = 0;
  batch_bytes_ = 0;
}

// After a failure each half is tried alone, until only the request at fault fails.
void ScoringQueue::Answer(std::span<Decoded> requests) {
  std::vector<InferResponse> responses;
  try {
    responses = ScoreTogether(requests);
  } catch (const std::exception&) {
    if (requests.size() == 1) return requests[0].reply({}, std::current_exception());
  }
  if (responses.empty()) {
    Answer(requests.first(requests.size() / 2));
    Answer(requests.subspan(requests.size() / 2));
  }
  for (size_t i = 0; i < responses.size(); ++i) requests[i].reply(std::move(responses[i]), nullptr);
}

std::vector<InferResponse> ScoringQueue::ScoreTogether(std::span<const Decoded> requests) {
  std::vector<float> predictions;
  std::vector<RequestRows> step;
  int64_t steps = 0;
  const auto run_step = [&] {
    const std::span<const float> scored = model_->Score(step);
    predictions.append_range(scored);
    metrics_->CountValues(model_->unseen());
    step.clear();
    ++steps;
  };
  // Only a request that is alone can have more rows than a step takes.
  for (const Decoded& decoded : requests) {
    const int64_t rows = decoded.request.rows();
    for (int64_t begin = 0; begin < rows; begin += batch_size_) {
      if (begin > 0) run_step();
      step.push_back({&decoded.request, begin, std::min(rows, begin + batch_size_)});
    }
  }
  if (!step.empty()) run_step();

  const ModelInfo& info = model_->info();
  std::vector<InferResponse> responses;
  std::span<const float> rest = predictions;
  for (const Decoded& decoded : requests) {
    const auto count = static_cast<size_t>(decoded.request.rows() * info.width);
    responses.push_back(EncodeInferResponse(info, decoded.request, rest.first(count)));
    rest = rest.subspan(count);
  }
  metrics_->CountScored(std::ssize(predictions) / info.width, steps);
  return responses;
}

}  // namespace hedgerow::serve
