#include "executor/batch_runner.h"

#include "executor/gpu/parameter_server.h"
#include "executor/working_set_reader.h"
#include "framework/base/error.h"
#include "framework/table/ageing.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// A GPU still has work on some batches when the host has done with them.
constexpr int kFewestGpuSlots = 4;
// Ending a day scans the tables, and one wrong timestamp could otherwise end millions of days.
constexpr int64_t kLongestGapInDays = 1000;

// One batch for the step, and enough ahead of it to keep the other threads reading.
size_t SlotCount(const Plan& plan) {
  constexpr int kMost = 16;
  const int threads = cpu::CurrentThreads();
  const int wanted = threads == 1 ? 1 : threads + 2;
  return static_cast<size_t>(std::clamp(wanted, plan.gpus ? kFewestGpuSlots : 1, kMost));
}

constexpr int64_t kWantsToStop = -1;

// Ranks compare this at each step. A file's fingerprint only samples it, so ranks can have files
// that differ and still have the same fingerprint.
int64_t SignatureOf(const Batch& batch) {
  return (batch.whole_examples << 32) | static_cast<uint32_t>(batch.digest);
}

}  // namespace

void RequireFedByData(const Program& program, const Plan& plan) {
  if (!program.data) {
    Refuse(program.file,
           ": the program has no `data` block to say where the columns of a file go; "
           "`hedgerow run` feeds variables by name");
  }
  const std::vector<std::string> filled = program.data->Variables();
  for (const std::string& name : plan.feeds) {
    Require(std::ranges::contains(filled, name), plan.graph.Var(name).Context(),
            ": nothing gives it a value: it has no `param`, and `data` does not name it");
  }
}

bool CheckFirstBatch(const Dataset& source) {
  if (std::ranges::any_of(source.files, [](const DataFile& file) { return !file.size; }))
    return true;
  FileOptions uncached = source.options;
  uncached.cache.clear();
  Batch batch;
  return BatchStream(*source.file_system, source.files, source.schema,
                     {.batch_size = source.batch_size,
                      .sampling = source.sampling,
                      .files = uncached,
                      .carried = source.carried},
                     {&batch, 1}, [](size_t /*slot*/) {})
      .Next()
      .has_value();
}

BatchRunner::BatchRunner(const Plan& plan, Model& model, const DataDesc& binding,
                         const Dataset& source, Purpose purpose)
    : BatchRunner(std::make_shared<Executor>(plan, model), binding, source, purpose) {}

BatchRunner::BatchRunner(std::shared_ptr<Executor> executor, const DataDesc& binding,
                         const Dataset& source, Purpose purpose)
    : plan_(&executor->plan()),
      model_(&executor->model()),
      binding_(binding),
      meta_(MetaOf(source.schema)),
      stop_(source.stop),
      executor_(std::move(executor)),
      batches_(SlotCount(*plan_)) {
  for (size_t i = 0; i < batches_.size(); ++i) slots_.emplace_back(*plan_, *model_, binding, meta_);
  if (purpose == Purpose::kPredicting && plan_->feeds.contains(binding.label))
    purpose = Purpose::kEvaluating;
  // Ranks read ahead by different amounts, so they agree to stop at a step, not while reading.
  const std::atomic<bool>* stop_reading = cluster().alone() ? source.stop : nullptr;
  const BatchShare share{cluster().rank(), cluster().ranks()};
  stream_ = std::make_unique<BatchStream>(
      *source.file_system, source.files, source.schema,
      ReadOptions{source.batch_size, purpose, source.start, stop_reading, source.sampling,
                  source.options, source.carried, model_->run().latest_day, share},
      batches_, [this](size_t slot) {
        if (!uses_working_sets_) slots_[slot].Load(batches_[slot]);
      });
  if (!plan_->scoring) model_->OnSettle([this] { Settle(); });
}

BatchRunner::~BatchRunner() {
  if (!plan_->scoring) model_->OnSettle(nullptr);
}

bool BatchRunner::Step() {
  if (working_sets_ ? StepInWorkingSet() : StepFromStream()) return true;
  if (working_sets_) working_sets_->Pause();
  executor_->Finish();
  return false;
}

void BatchRunner::Settle() {
  if (working_sets_) working_sets_->Pause();
  executor_->Settle();
}

std::optional<size_t> BatchRunner::NextOnAllRanks() {
  const DataPosition before = stream_->position();
  const std::optional<size_t> next = stream_->Next();
  int64_t own = next ? SignatureOf(batches_[*next]) : 0;
  if (stop_ != nullptr && *stop_) own = kWantsToStop;
  std::vector<int64_t> signatures(cluster().ranks());
  cluster().SwapCounts(std::vector<int64_t>(signatures.size(), own), signatures);
  if (std::ranges::contains(signatures, kWantsToStop)) return std::nullopt;
  const auto other = std::ranges::find_if(
      signatures, [&](int64_t signature) { return signature != signatures[0]; });
  Require(other == signatures.end(), "the ranks disagree on the data: rank 0 and rank ",
          other - signatures.begin(), " read different examples after the first ", before.examples,
          " of file number ", before.file + 1);
  return next;
}

bool BatchRunner::StepFromStream() {
  const std::optional<size_t> next = cluster().alone() ? stream_->Next() : NextOnAllRanks();
  if (!next) return false;
  slot_ = *next;
  EndDaysBefore(batches_[slot_]);
  StepInputs& inputs = slots_[slot_];
  const auto ids_in = [&](const std::string& feed) { return inputs.Feed(feed)->tensor().size(); };
  if (executor_->server() != nullptr && !executor_->server()->MakeRoom(ids_in)) {
    BeginWorkingSets();
    return StepInWorkingSet();
  }
  executor_->Step(inputs);
  return true;
}

// Ages the tables once for each day that has ended. For data with a time column they are on the
// host.
void BatchRunner::EndDaysBefore(const Batch& batch) {
  std::optional<int64_t>& latest = model_->run().latest_day;
  if (!batch.day || batch.day == latest) return;
  const int64_t days =
      *batch.day - std::max(latest.value_or(*batch.day), *batch.day - kLongestGapInDays);
  Removal removed;
  for (int64_t day = 0; day < days; ++day) {
    for (Table* table : model_->tables()) removed += EndDay(*table);
  }
  shrunk_ += SumOverRanks(removed, cluster());
  latest = batch.day;
}

void BatchRunner::BeginWorkingSets() {
  uses_working_sets_ = true;
  for (int i = 0; i < kFewestGpuSlots; ++i)
    working_set_slots_.emplace_back(*plan_, *model_, binding_, meta_);
  working_sets_ = std::make_unique<WorkingSetReader>(
      *executor_, HeldBatch(batches_[slot_], *stream_), [this]() -> std::optional<HeldBatch> {
        const std::optional<size_t> next = stream_->Next();
        if (!next) return std::nullopt;
        return HeldBatch(batches_[*next], *stream_);
      });
}

bool BatchRunner::StepInWorkingSet() {
  if (stop_ != nullptr && *stop_) return false;
  held_ = working_sets_->Next();
  if (held_ == nullptr) return false;
  slot_ = (slot_ + 1) % working_set_slots_.size();
  working_set_slots_[slot_].Load(held_->batch);
  executor_->Step(working_set_slots_[slot_]);
  return true;
}

const Batch& BatchRunner::batch() const { return working_sets_ ? held_->batch : batches_[slot_]; }

std::optional<double> BatchRunner::Fraction() const {
  return working_sets_ ? held_->fraction : stream_->Fraction();
}

DataPosition BatchRunner::position() const {
  return working_sets_ ? held_->position : stream_->position();
}

}  // namespace hedgerow
