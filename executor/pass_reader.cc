#include "executor/pass_reader.h"

#include <utility>

#include "executor/gpu/parameter_server.h"
#include "framework/table/key_index.h"

namespace hedgerow {
namespace {

// A pass also ends once its batches take this much of the host's memory.
constexpr int64_t kMostPassBytes = int64_t{1} << 30;

void Unshare(LoDTensor& tensor) {
  // One that the reader leaves unfilled has no shape.
  if (tensor.shape().rank() == 0) return;
  LoDTensor copy(tensor.meta());
  copy.Allocate();
  copy.CopyElementsFrom(tensor);
  tensor = std::move(copy);
}

void Unshare(Inputs<LoDTensor>& inputs) {
  for (LoDTensor* tensor : {&inputs.dense, &inputs.sparse, &inputs.values}) Unshare(*tensor);
}

// The distinct keys of a pass, in order of first appearance.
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

PassReader::PassReader(Executor& executor, HeldBatch first, Source source)
    : executor_(&executor), source_(std::move(source)), spare_(std::move(first)) {
  ParameterServer& server = *executor.server();
  for (size_t table = 0; table < server.table_count(); ++table) {
    takes_keys_.push_back(!server.KeyFeeds(table).empty());
  }
  executor.Wait();
  server.EndPass();
  WantNextPass();
}

// A job that has not begun need not.
PassReader::~PassReader() { wanted_ = false; }

const HeldBatch* PassReader::Next() {
  if (!current_.empty()) current_.pop_front();
  if (!current_.empty()) return &current_.front();
  Pause();
  if (next_.empty() && error_) std::rethrow_exception(error_);
  if (next_.empty()) return nullptr;
  executor_->Wait();
  executor_->server()->EndPass();
  current_ = std::exchange(next_, {});
  if (!error_) {
    WantNextPass();
    background_.Start();
  }
  return &current_.front();
}

void PassReader::WantNextPass() {
  done_ = {};
  pending_ = done_.get_future();
  wanted_ = true;
}

// The job may be served late, so this thread may have to do its work.
void PassReader::Pause() {
  PrepareIfWanted();
  if (pending_.valid()) pending_.get();
}

void PassReader::PrepareIfWanted() {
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

bool PassReader::ReadBatch() {
  try {
    if (!spare_) spare_ = source_();
  } catch (...) {
    error_ = std::current_exception();
  }
  return spare_.has_value();
}

void PassReader::Prepare() {
  ParameterServer& server = *executor_->server();
  KeySet set;
  std::vector<int64_t> counts(takes_keys_.size());
  // Of the set's keys, those of the batches that are in the pass.
  size_t kept = 0;
  for (int64_t bytes = 0; bytes < kMostPassBytes && ReadBatch();) {
    const Batch& batch = spare_->batch;
    set.Add(batch.sparse);
    for (const Inputs<LoDTensor>& group : batch.groups) {
      set.Add(group.sparse);
      bytes += group.dense.bytes() + group.sparse.bytes();
    }
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] = takes_keys_[i] ? std::ssize(set.keys()) : 0;
    if (!server.PassFits(counts)) {
      if (next_.empty()) server.ThrowPassTooLarge(counts);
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
