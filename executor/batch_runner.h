#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <vector>

#include "data/batching/batch_stream.h"
#include "data/dataset.h"
#include "executor/batch_feeds.h"
#include "executor/executor.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

class PassReader;
struct HeldBatch;

// Refuses a program that needs more than its `data` block gives it.
void RequireFedByData(const Program& program, const Plan& plan);

// Refuses labelled data whose first batch is wrong or empty. Streams are left unread. Returns false
// only for data that is empty and may be.
bool CheckFirstBatch(const Dataset& source);

// Runs a plan once for each batch of some files, while later batches are read and prepared.
class BatchRunner {
 public:
  // The plan and the model must outlive this object.
  BatchRunner(const Plan& plan, Model& model, const DataDesc& binding, const Dataset& source,
              Purpose purpose);
  ~BatchRunner();
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;

  // Runs the next batch. False at the end of the data, when the model is up to date. Before that,
  // Model::Settle makes it so.
  bool Step();

  // See Executor::Watch.
  void Watch(std::function<void(float)> take) { executor_.Watch(std::move(take)); }

  Cluster& cluster() const { return model_->cluster(); }

  // These describe the last step. Of several ranks, each has its own share of the batch.
  const Batch& batch() const;
  const Variable& Fetch(const std::string& name) { return executor_.Fetch(name); }
  std::optional<double> Fraction() const;
  DataPosition position() const;
  // What the days that a time column has ended so far have removed.
  const Removal& shrunk() const { return shrunk_; }

 private:
  struct Slot {
    Slot(const Plan& plan, const Model& model, const DataDesc& binding, const BatchMeta& meta)
        : inputs(plan, model), feeds(binding, meta, inputs) {}
    void Prepare(const Batch& batch) {
      feeds.Fill(batch);
      inputs.Prepare();
    }

    StepInputs inputs;
    BatchFeeds feeds;
  };

  void EndDaysBefore(const Batch& batch);
  std::optional<size_t> NextShare();
  bool StepFromStream();
  bool StepInPass();
  void BeginPasses();
  void Settle();

  const Plan* plan_;
  Model* model_;
  DataDesc binding_;
  BatchMeta meta_;
  Removal shrunk_;
  const std::atomic<bool>* stop_;
  Executor executor_;
  std::vector<Batch> batches_;
  std::deque<Slot> slots_;
  size_t slot_ = 0;

  // Once the tables have outgrown a GPU, batches come through `passes_` and take other slots.
  std::atomic<bool> in_passes_ = false;
  std::deque<Slot> pass_slots_;
  const HeldBatch* held_ = nullptr;

  // Last, so that their background work ends first.
  std::unique_ptr<BatchStream> stream_;
  std::unique_ptr<PassReader> passes_;
};

}  // namespace hedgerow
