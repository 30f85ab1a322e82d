#include "executor/working_set_reader.h"

#include <utility>

#include "executor/gpu/parameter_server.h"
#include "framework/table/key_index.h"

namespace hedgerow {
namespace {

// A working set also ends once its batches take this much of the host's memory.
constexpr int64_t kMostHeldBytes = int64_t{1} << 30;

void Unshare(LoDTensor& tensor) {
  // A tensor that the reader leaves unfilled has no shape.
  if (tensor.shape().rank() == 0) return;
  LoDTensor copy(tensor.meta());
  copy.Allocate();
  copy.CopyElementsFrom(tensor);
  tensor = std::move(copy);
}

void Unshare(Inputs<LoDTensor>& inputs) {
  for (LoDTensor* tensor : {&inputs.dense, &inputs.sparse, &inputs.values}) Unshare(*tensor);
}

// The distinct keys of a working set, in order of first appearance.
class KeySet {
 public:
  void Add(const LoDTensor& ids) {
    for (const uint64_t key : std::span(ids.data<uint64_t>(), static_cast<size_t>(ids.size()))) {
      if (index_.Find(key) != 0) continue;
      index_.Insert(key, 1);
      keys_.push_back(key);
    }
  }

  std::span<const uint64_t> keys() const { return keys_; }

 private:
  Arena arena_;
  KeyIndex index_{arena_, 0, 1};
  std::vector<uint64_t> keys_;
};

}  // namespace

HeldBatch::HeldBatch(const Batch& original, const BatchStream& stream)
    : batch(original), position(stream.position()), fraction(stream.Fraction()) {
  for (LoDTensor* tensor : {&batch.label, &batch.weight}) Unshare(*tensor);
  Unshare(batch);
  for (Inputs<LoDTensor>& group : batch.groups) Unshare(group);
}

WorkingSetReader::WorkingSetReader(Executor& executor, HeldBatch first, Source source)
    : executor_(&executor), source_(std::move(source)), spare_(std::move(first)) {
  ParameterServer& server = *executor.server();
  for (size_t table = 0; table < server.table_count(); ++table) {
    takes_keys_.push_back(!server.KeyFeeds(table).empty());
  }
  executor.Wait();
  server.SwitchWorkingSet();
  WantNextSet();
}

// Cancels the background job, unless it has begun.
WorkingSetReader::~WorkingSetReader() { wanted_ = false; }

const HeldBatch* WorkingSetReader::Next() {
  if (!current_.empty()) current_.pop_front();
  if (!current_.empty()) return &current_.front();
  Pause();
  if (next_.empty() && error_) std::rethrow_exception(error_);
  if (next_.empty()) return nullptr;
  executor_->Wait();
  executor_->server()->SwitchWorkingSet();
  current_ = std::exchange(next_, {});
  if (!error_) {
    WantNextSet();
    background_.Start();
  }
  return &current_.front();
}

void WorkingSetReader::WantNextSet() {
  done_ = {};
  pending_ = done_.get_future();
  wanted_ = true;
}

// The pool may not have started the job yet, in which case this thread does the work.
void WorkingSetReader::Pause() {
  PrepareIfWanted();
  if (pending_.valid()) pending_.get();
}

void WorkingSetReader::PrepareIfWanted() {
  if (!wanted_.exchange(false)) return;
  std::promise<void> done = std::move(done_);
  try {
    Prepare();
  } catch (...) {
    next_.clear();
    error_ = std::current_exception();
  }
  done.set_value();
}

bool WorkingSetReader::ReadBatch() {
  try {
    if (!spare_) spare_ = source_();
  } catch (...) {
    error_ = std::current_exception();
  }
  return spare_.has_value();
}

void WorkingSetReader::Prepare() {
  ParameterServer& server = *executor_->server();
  KeySet set;
  std::vector<int64_t> counts(takes_keys_.size());
  // How many of the keys belong to batches that fit.
  size_t kept = 0;
  for (int64_t bytes = 0; bytes < kMostHeldBytes && ReadBatch();) {
    const Batch& batch = spare_->batch;
    set.Add(batch.sparse);
    for (const Inputs<LoDTensor>& group : batch.groups) {
      set.Add(group.sparse);
      bytes += group.dense.bytes() + group.sparse.bytes();
    }
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] = takes_keys_[i] ? std::ssize(set.keys()) : 0;
    if (!server.WorkingSetFits(counts)) {
      if (next_.empty()) server.ThrowBatchTooLarge(counts);
      break;
    }
    kept = set.keys().size();
    bytes += batch.label.bytes() + batch.dense.bytes() + batch.sparse.bytes();
    next_.push_back(*std::exchange(spare_, std::nullopt));
  }
  if (next_.empty()) return;
  for (size_t i = 0; i < counts.size(); ++i)
    server.Build(i, set.keys().first(takes_keys_[i] ? kept : 0));
}

}  // namespace hedgerow
