#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "executor/data/batch_stream.h"
#include "executor/executor.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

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

  // Runs the next batch. False at the end of the data.
  bool Step();

  // These describe the last step.
  const Batch& batch() const { return batches_[slot_]; }
  const Variable& Fetch(const std::string& name) { return executor_.Fetch(name); }
  std::optional<double> Fraction() const { return stream_->Fraction(); }
  DataPosition position() const { return stream_->position(); }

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

  Executor executor_;
  std::vector<Batch> batches_;
  std::deque<Slot> slots_;
  size_t slot_ = 0;
  // Last, so that its background work ends first.
  std::unique_ptr<BatchStream> stream_;
};

}  // namespace hedgerow
