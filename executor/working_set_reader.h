#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "data/batching/batch_stream.h"
#include "executor/executor.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {

// A batch with memory of its own, and its stream's position after it.
struct HeldBatch {
  // A copy of the batch that the stream gave last.
  HeldBatch(const Batch& original, const BatchStream& stream);

  Batch batch;
  DataPosition position;
  std::optional<double> fraction;
};

// Groups batches so that each group's keys, its working set, fit a GPU. While steps run on one
// group, another thread reads the next and uploads its rows.
class WorkingSetReader {
 public:
  // Gives the next batch, or nothing at the end. Any thread may call it, but one at a time.
  using Source = std::function<std::optional<HeldBatch>()>;

  // Empties the executor's tables on the GPU. `source` gives the batches after `first`.
  WorkingSetReader(Executor& executor, HeldBatch first, Source source);
  ~WorkingSetReader();
  WorkingSetReader(const WorkingSetReader&) = delete;
  WorkingSetReader& operator=(const WorkingSetReader&) = delete;

  // Returns a batch whose keys are on the GPU, or null at the end. It lasts until the next call.
  const HeldBatch* Next();
  // Until the next call of Next, no other thread reads the host's tables.
  void Pause();

 private:
  void WantNextSet();
  void PrepareIfWanted();
  void Prepare();
  bool ReadBatch();

  Executor* executor_;
  Source source_;
  // Whether each table is looked up.
  std::vector<bool> takes_keys_;
  std::deque<HeldBatch> current_;

  // The thread that clears `wanted_` owns the members from here to error_ until it sets `done_`.
  std::atomic<bool> wanted_ = false;
  std::promise<void> done_;
  std::deque<HeldBatch> next_;
  // A batch that has been read, and is in no group yet.
  std::optional<HeldBatch> spare_;
  // Thrown after the batches of `next_`.
  std::exception_ptr error_;

  std::future<void> pending_;
  const std::function<void()> job_ = [this] { PrepareIfWanted(); };
  cpu::BackgroundJob background_{job_};  // last, so that its job ends before the rest is destroyed
};

}  // namespace hedgerow
