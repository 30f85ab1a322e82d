#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "data/batching/batch_stream.h"
#include "data/dataset.h"
#include "executor/executor.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

class WorkingSetReader;
struct HeldBatch;

// Refuses a program that needs more than its `data` block gives it.
void RequireFedByData(const Program& program, const Plan& plan);

// Refuses labelled data whose first batch is wrong or empty. Streams are left unread. Returns false
// only for data that is empty and may be.
bool CheckFirstBatch(const Dataset& source);

// Runs a plan once for each batch of a dataset, while later batches are read and prepared.
class BatchRunner {
 public:
  // The plan and the model must outlive this object.
  BatchRunner(const Plan& plan, Model& model, const DataDesc& binding, const Dataset& source,
              Purpose purpose);
  // Runs on an executor that is already bound, and that nothing else uses meanwhile.
  BatchRunner(std::shared_ptr<Executor> executor, const DataDesc& binding, const Dataset& source,
              Purpose purpose);
  ~BatchRunner();
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;

  // Runs the next batch, or returns false at the end of the data. The model is then up to date. To
  // read it earlier, call Model::Settle.
  bool Step();

  // See Executor::Watch.
  void Watch(std::function<void(float)> take) { executor_->Watch(std::move(take)); }

  Cluster& cluster() const { return model_->cluster(); }

  // These describe the last step. With several ranks, each has its own share of the batch.
  const Batch& batch() const;
  const Variable& Fetch(const std::string& name) { return executor_->Fetch(name); }
  std::optional<double> Fraction() const;
  DataPosition position() const;
  // What ageing has removed from the tables so far, as a time column ended their days.
  const Removal& shrunk() const { return shrunk_; }

 private:
  void EndDaysBefore(const Batch& batch);
  std::optional<size_t> NextOnAllRanks();
  bool StepFromStream();
  bool StepInWorkingSet();
  void BeginWorkingSets();
  void Settle();

  const Plan* plan_;
  Model* model_;
  DataDesc binding_;
  BatchMeta meta_;
  Removal shrunk_;
  const std::atomic<bool>* stop_;
  std::shared_ptr<Executor> executor_;
  std::vector<Batch> batches_;
  std::deque<BatchInputs> slots_;
  size_t slot_ = 0;

  // Once the tables have outgrown a GPU, batches come through `working_sets_` and take other slots.
  std::atomic<bool> uses_working_sets_ = false;
  std::deque<BatchInputs> working_set_slots_;
  const HeldBatch* held_ = nullptr;

  // Last, so that their background work ends first.
  std::unique_ptr<BatchStream> stream_;
  std::unique_ptr<WorkingSetReader> working_sets_;
};

}  // namespace hedgerow
