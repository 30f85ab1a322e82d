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

// A batch with memory of its own, and what its stream said after it.
struct HeldBatch {
  // A copy of the batch that the stream gave last.
  HeldBatch(const Batch& original, const BatchStream& stream);

  Batch batch;
  DataPosition position;
  std::optional<double> fraction;
};

// Cuts batches into passes whose keys fit a GPU. While one pass trains, another thread reads the
// next and copies its rows there.
class PassReader {
 public:
  // Gives the next batch, or nothing at the end. Any thread may call it, but one at a time.
  using Source = std::function<std::optional<HeldBatch>()>;

  // Empties the executor's tables on the GPU. `sparse_feed` is what the batches' keys are fed as.
  PassReader(Executor& executor, HeldBatch first, Source source);
  ~PassReader();
  PassReader(const PassReader&) = delete;
  PassReader& operator=(const PassReader&) = delete;

  // A batch whose keys are on the GPU, and which lasts until the next call. Null at the end.
  const HeldBatch* Next();
  // Until the next call of Next, no other thread reads the host's tables.
  void Pause();

 private:
  void WantNextPass();
  void PrepareIfWanted();
  void Prepare();
  bool ReadBatch();

  Executor* executor_;
  Source source_;
  // Whether each table is looked up.
  std::vector<bool> takes_keys_;
  std::deque<HeldBatch> current_;

  // The thread that clears `wanted_` has the members from here to error_ until it sets `done_`.
  std::atomic<bool> wanted_ = false;
  std::promise<void> done_;
  std::deque<HeldBatch> next_;
  // Read, and not yet in a pass.
  std::optional<HeldBatch> spare_;
  // Thrown after the batches of `next_`.
  std::exception_ptr error_;

  std::future<void> pending_;
  const std::function<void()> job_ = [this] { PrepareIfWanted(); };
  cpu::BackgroundJob background_{job_};  // last, so that its job ends before the rest is destroyed
};

}  // namespace hedgerow
