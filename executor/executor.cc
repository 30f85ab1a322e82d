#include "executor/executor.h"

#include "framework/table/budget.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

void Adopt(const Variable& from, Variable& to) {
  if (from.kind() == VarKind::kTensor) {
    to.tensor() = from.tensor();
    return;
  }
  to.rows().SetKeysLike(from.rows());
  std::copy_n(from.rows().values(), from.rows().size() * from.rows().width(), to.rows().values());
}

}  // namespace

StepInputs::StepInputs(const Plan& plan, const Model& model) {
  for (const std::string& name : plan.feeds) scope_.Add(name, Variable(plan.graph.Var(name).meta));
  for (const OpDesc& op : std::span(plan.graph.ops()).first(plan.read_ahead_ops)) {
    ops_.emplace_back(plan, op, scope_, model.run());
  }
  for (auto& entry : scope_.variables()) variables_.push_back(&entry.second);
}

Variable* StepInputs::Feed(const std::string& name) { return scope_.Find(name); }

void StepInputs::Prepare() {
  // As one task, for the floating-point mode that every kernel runs under.
  cpu::ParallelFor(1, [&](int64_t /*task*/) {
    for (BoundOp& op : ops_) op.Run();
  });
}

Executor::Executor(const Plan& plan, Model& model)
    : plan_(&plan), model_(&model), scope_(&model.scope()), tables_(model.tables()) {
  const StepInputs pattern(plan, model);
  for (const auto& [name, variable] : pattern.scope_.variables()) {
    inputs_.push_back(&scope_.Add(name, Variable(variable.meta())));
  }
  for (const std::vector<size_t>& wave : plan.waves) {
    std::vector<BoundOp>& ops = waves_.emplace_back();
    for (const size_t position : wave) {
      ops.emplace_back(plan, plan.graph.ops()[position], scope_, model.run());
    }
  }
  std::map<size_t, LoDTensor> buffers;
  for (const auto& [name, buffer] : plan.memory.buffer_of) {
    scope_.Get(name).tensor().ShareMemoryWith(buffers[buffer]);
  }
}

void Executor::Step(const StepInputs& inputs) {
  for (size_t i = 0; i < inputs_.size(); ++i) Adopt(*inputs.variables_[i], *inputs_[i]);
  for (std::vector<BoundOp>& wave : waves_) {
    cpu::ParallelFor(std::ssize(wave), [&](int64_t i) { wave[static_cast<size_t>(i)].Run(); });
  }
  if (plan_->scoring) return;
  for (Table* table : tables_) model_->evicted() += EnforceBudget(*table);
  ++model_->run().step;
}

}  // namespace hedgerow
