#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <vector>

#include "executor/data/batch_stream.h"
#include "executor/executor.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

class PassReader;
struct HeldBatch;

struct DataSource {
  FileSystem* file_system = &LocalFileSystem();
  std::vector<DataFile> files;
  proto::DataSchema schema;
  int64_t batch_size = 1024;
  // As in ReadOptions.
  DataPosition start = {};
  const std::atomic<bool>* stop = nullptr;
  Sampling sampling = {};
};

// Refuses a program that needs more than its `data` block gives it.
void RequireFedByData(const Program& program, const Plan& plan);

// Refuses labelled data whose first batch is wrong or empty. Streams are left unread.
void CheckFirstBatch(const DataSource& source);

// Runs a plan once for each batch of some files, while later batches are read and prepared.
class DataPass {
 public:
  // The plan and the model must outlive this object.
  DataPass(const Plan& plan, Model& model, const DataDesc& binding, const DataSource& source,
           bool label_required);
  ~DataPass();
  DataPass(const DataPass&) = delete;
  DataPass& operator=(const DataPass&) = delete;

  // Runs the next batch. False at the end of the data, when the model is up to date. Before that,
  // Model::Settle makes it so.
  bool Step();

  // See Executor::Watch.
  void Watch(std::function<void(float)> take) { executor_.Watch(std::move(take)); }

  // These describe the last step.
  const Batch& batch() const;
  const Variable& Fetch(const std::string& name) { return executor_.Fetch(name); }
  std::optional<double> Fraction() const;
  DataPosition position() const;

 private:
  struct Slot {
    Slot(const Plan& plan, const Model& model, const DataDesc& binding);
    void Prepare(const Batch& batch);

    StepInputs inputs;
    // Null where the plan does not use that part of a batch.
    Variable* label;
    Variable* dense;
    Variable* sparse;
  };

  bool StepFromStream();
  bool StepInPass();
  void BeginPasses();
  void Settle();

  const Plan* plan_;
  Model* model_;
  DataDesc binding_;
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
