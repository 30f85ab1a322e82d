#include "jobs/scoring/scoring_context.h"

#include <utility>

#include "executor/batch_gatherer.h"
#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/metrics/prediction.h"
#include "kernels/cpu/reduce.h"

namespace hedgerow {
namespace {

// A variable with a row for each key can have as many rows as there are examples by chance.
void RequireOneRowEach(const Lod& lod, const std::string& context, std::vector<int64_t>& scratch) {
  if (lod.depth() == 0) return;
  const std::span<const int64_t> offsets = lod.RowOffsets(0, scratch);
  for (int64_t i = 1; i < std::ssize(offsets); ++i) {
    Require(offsets[i] == i, context, " has ", offsets[i] - offsets[i - 1],
            " rows for one example, but must have one; pool them with `sequence_pool`");
  }
}

}  // namespace

ScoringPlan::ScoringPlan(const Program& program, const proto::DataSchema& schema,
                         CompileOptions options, std::vector<Output> wanted)
    : outputs(std::move(wanted)), binding(program.data.value_or(DataDesc())) {
  options.fetches = NamesOf(outputs);
  plan = Compile(program, options);
  RequireFedByData(program, plan);
  lookups = ColumnLookups(plan, binding, schema);
  for (const Output& output : outputs) {
    if (output.context.empty()) continue;
    const GraphVar& var = plan.graph.Var(output.name);
    Require(var.role != Role::kState && var.meta.kind == VarKind::kTensor, output.context,
            " belongs to the model, and has no row for each example");
  }
}

ScoringContext::ScoringContext(const ScoringPlan& scoring, Model& model)
    : scoring_(&scoring), model_(&model) {
  Bind();
}

void ScoringContext::Bind() {
  executor_ = std::make_shared<Executor>(scoring_->plan, *model_);
  values_.clear();
  for (const ScoringPlan::Output& output : scoring_->outputs)
    values_.push_back(&executor_->Fetch(output.name).tensor());
  unseen_.emplace(scoring_->lookups, *executor_);
}

ScoringContext::Values ScoringContext::Score(const Batch& batch, const BatchMeta& meta) {
  if (!executor_) Bind();
  if (!inputs_) inputs_.emplace(scoring_->plan, *model_, scoring_->binding, meta);
  inputs_->Load(batch);
  executor_->Step(*inputs_);
  executor_->Wait();
  CheckOutputs(batch.examples);
  unseen_->Clear();
  unseen_->Add(batch.examples);
  return values_;
}

void ScoringContext::Score(const Dataset& source, Purpose purpose,
                           FunctionRef<void(const Batch&, Values)> take) {
  if (!executor_) Bind();
  // A dataset may leave only its last working set on a GPU, so that executor is not used again.
  BatchRunner runner(scoring_->plan.gpus ? std::exchange(executor_, nullptr) : executor_,
                     scoring_->binding, source, purpose);
  BatchGatherer gathered(runner, NamesOf(scoring_->outputs));
  unseen_->Clear();
  while (runner.Step()) {
    const Timed timed(purpose == Purpose::kEvaluating ? Stage::kMetrics : Stage::kPrint);
    CheckOutputs(runner.batch().examples);
    unseen_->Add(runner.batch().examples);
    if (gathered.Gather()) take(gathered.batch(), gathered.values());
  }
  unseen_->SumOverRanks();
}

void ScoringContext::CheckOutputs(int64_t examples) {
  for (size_t i = 0; i < values_.size(); ++i) {
    const std::string& context = scoring_->outputs[i].context;
    if (context.empty()) continue;
    const LoDTensor& value = *values_[i];
    RequireOneRowEach(value.lod(), context, offsets_);
    RequireRowForEach(value, examples, context);
    if (value.dtype() == DataType::kFp32 && !cpu::AllFinite(value.data(), value.size()))
      throw Error(context + " is NaN or infinite");
  }
}

}  // namespace hedgerow
