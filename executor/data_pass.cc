#include "executor/data_pass.h"

#include "framework/error.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// One batch for the step, and enough ahead of it to keep the other threads reading.
size_t SlotCount() {
  constexpr int kMostSlots = 8;
  const int threads = cpu::CurrentThreads();
  return threads == 1 ? 1 : static_cast<size_t>(std::min(threads + 2, kMostSlots));
}

}  // namespace

void RequireFedByData(const Program& program, const Plan& plan) {
  if (!program.data) {
    Refuse(program.file,
           ": the program has no `data` block to say where the columns of a file go; "
           "`hedgerow run` feeds variables by name");
  }
  const DataDesc& data = *program.data;
  for (const std::string& name : plan.feeds) {
    Require(name == data.label || name == data.dense || name == data.sparse,
            plan.graph.Var(name).Context(),
            ": nothing gives it a value: it has no `param`, and `data` does not name it");
  }
}

void CheckFirstBatch(const DataSource& source) {
  if (std::ranges::any_of(source.files, [](const DataFile& file) { return !file.size; })) return;
  Batch batch;
  BatchStream(*source.file_system, source.files, source.schema,
              {.batch_size = source.batch_size, .sampling = source.sampling}, {&batch, 1},
              [](size_t /*slot*/) {})
      .Next();
}

DataPass::Slot::Slot(const Plan& plan, const Model& model, const DataDesc& binding)
    : inputs(plan, model),
      label(inputs.Feed(binding.label)),
      dense(inputs.Feed(binding.dense)),
      sparse(inputs.Feed(binding.sparse)) {}

void DataPass::Slot::Prepare(const Batch& batch) {
  if (label != nullptr) label->tensor() = batch.label;
  if (dense != nullptr) dense->tensor() = batch.dense;
  if (sparse != nullptr) sparse->tensor() = batch.sparse;
  inputs.Prepare();
}

DataPass::DataPass(const Plan& plan, Model& model, const DataDesc& binding,
                   const DataSource& source, bool label_required)
    : executor_(plan, model), batches_(SlotCount()) {
  for (size_t i = 0; i < batches_.size(); ++i) slots_.emplace_back(plan, model, binding);
  stream_ = std::make_unique<BatchStream>(
      *source.file_system, source.files, source.schema,
      ReadOptions{source.batch_size, label_required || plan.feeds.contains(binding.label),
                  source.start, source.stop, source.sampling},
      batches_, [this](size_t slot) { slots_[slot].Prepare(batches_[slot]); });
}

bool DataPass::Step() {
  const std::optional<size_t> next = stream_->Next();
  if (!next) return false;
  slot_ = *next;
  executor_.Step(slots_[slot_].inputs);
  return true;
}

}  // namespace hedgerow
