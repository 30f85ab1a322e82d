#include "executor/step_inputs.h"

#include "framework/profile/profile.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

std::span<const OpDesc> ReadAheadOps(const Plan& plan) {
  return std::span(plan.graph.ops()).first(plan.read_ahead_ops);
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
      // Uploads pass through different pinned memory each time, so a graph would seldom match.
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
  // As one task, for the floating-point mode that every kernel runs under.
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

}  // namespace hedgerow
