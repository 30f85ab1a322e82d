#include "executor/step_inputs.h"

#include <algorithm>

#include "framework/profile/profile.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

std::span<const OpDesc> ReadAheadOps(const Plan& plan) {
  return std::span(plan.graph.ops()).first(plan.read_ahead_ops);
}

void FeedShared(const LoDTensor& tensor, Variable* variable) {
  if (variable != nullptr) variable->tensor() = tensor;
}

void FillOnesFor(const LoDTensor& keys, LoDTensor& values) {
  values.meta().lod = keys.lod();
  values.Resize({keys.size(), 1});
  std::fill_n(values.data(), values.size(), 1);
}

void FeedNoColumns(int64_t examples, const Inputs<Variable*>& variables) {
  using Offsets = std::vector<int64_t>;
  LoDTensor keys;
  keys.meta().dtype = DataType::kInt64;
  keys.meta().lod.Push({.offsets = std::make_shared<Offsets>(examples + 1), .fixed_length = 0});
  keys.meta().lod.Push({.offsets = std::make_shared<Offsets>(1)});
  keys.Resize({0});
  FeedShared(keys, variables.sparse);
  if (variables.dense != nullptr) variables.dense->tensor().Resize({examples, 0});
  if (variables.values != nullptr) FillOnesFor(keys, variables.values->tensor());
}

}  // namespace

std::vector<std::string> StepInputs::Names(const Plan& plan) {
  std::vector<std::string> names(plan.feeds.begin(), plan.feeds.end());
  for (const OpDesc& op : ReadAheadOps(plan)) {
    std::ranges::remove_copy(op.outputs, std::back_inserter(names), "");
  }
  return names;
}

StepInputs::StepInputs(const Plan& plan, const Model& model) {
  for (const std::string& name : plan.feeds) feeds_.Add(name, NewVariable(plan, name, 0));
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    Part& part = parts_.emplace_back(&feeds_);
    if (plan.gpus) {
      gpu::Gpu& gpu = plan.gpus->gpu(rank);
      // Each upload uses different pinned memory, so a recorded CUDA graph would seldom match.
      part.queue = gpu.NewQueue({.tf32 = plan.gpus->options().queue.tf32, .graphs = false});
      part.prepared = gpu.NewEvent();
      part.consumed = gpu.NewEvent();
    }
    const gpu::UseQueue use(part.queue.get());
    for (const OpDesc& op : ReadAheadOps(plan)) {
      part.ops.emplace_back(plan, op, part.scope, model.run(), rank);
    }
    for (const std::string& name : Names(plan)) part.variables.push_back(&part.scope.Get(name));
  }
}

StepInputs::~StepInputs() {
  for (Part& part : parts_) {
    if (!part.queue) continue;
    try {
      part.queue->WaitFor(*part.consumed);
      part.queue->Wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed GPU uses no memory
    }
  }
}

Variable* StepInputs::Feed(const std::string& name) { return feeds_.Find(name); }

void StepInputs::Prepare() {
  const Timed timed(Stage::kReadAhead);
  // A task runs under the floating-point mode that every kernel expects.
  cpu::ParallelFor(1, [&](int64_t /*task*/) {
    for (Part& part : parts_) part.Prepare();
  });
}

void StepInputs::Part::Prepare() {
  const gpu::UseQueue use(queue.get());
  if (queue) {
    queue->WaitFor(*consumed);
    queue->BeginStep();
  }
  for (BoundOp& op : ops) op.Run();
  if (queue) {
    queue->EndStep();
    queue->Record(*prepared);
  }
}

BatchInputs::BatchInputs(const Plan& plan, const Model& model, const DataDesc& binding,
                         const BatchMeta& meta)
    : StepInputs(plan, model), label_(Feed(binding.label)), weight_(Feed(binding.weight)) {
  const auto variables_of = [&](const auto& names) {
    return Inputs<Variable*>{Feed(names.dense), Feed(names.sparse), Feed(names.values)};
  };
  groups_.push_back({-1, variables_of(binding), meta.valued});
  for (int64_t i = 0; i < std::ssize(meta.groups); ++i) {
    const auto group = std::ranges::find(binding.groups, meta.groups[i].name, &GroupDesc::name);
    if (group != binding.groups.end())
      groups_.push_back({i, variables_of(*group), meta.groups[i].valued});
  }
  for (const GroupDesc& group : binding.groups) {
    if (!std::ranges::contains(meta.groups, group.name, &InputsMeta::name))
      empty_groups_.push_back(variables_of(group));
  }
}

void BatchInputs::Load(const Batch& batch) {
  FeedShared(batch.label, label_);
  FeedShared(batch.weight, weight_);
  for (const Group& group : groups_) {
    const Inputs<LoDTensor>& tensors = group.index < 0 ? batch : batch.groups[group.index];
    FeedShared(tensors.dense, group.variables.dense);
    FeedShared(tensors.sparse, group.variables.sparse);
    if (group.valued) {
      FeedShared(tensors.values, group.variables.values);
    } else if (group.variables.values != nullptr) {
      FillOnesFor(tensors.sparse, group.variables.values->tensor());
    }
  }
  for (const Inputs<Variable*>& variables : empty_groups_) FeedNoColumns(batch.examples, variables);
  Prepare();
}

}  // namespace hedgerow
