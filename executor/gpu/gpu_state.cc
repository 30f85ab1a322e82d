#include "executor/gpu/gpu_state.h"

#include <map>

#include "framework/base/error.h"
#include "framework/gpu/backend.h"

namespace hedgerow {

GpuState::GpuState(const Plan& plan, Model& model, int rank)
    : queue_(plan.gpus->gpu(rank).NewQueue(plan.gpus->options().queue)), scope_(&model.scope()) {
  const GpuOptions& options = plan.gpus->options();
  const gpu::UseQueue use(queue_.get());
  // The allocator rounds sizes up, so even a budget that the user gives cannot be all that is free.
  const int64_t free = queue_->gpu().FreeBytes();
  budget_.limit =
      options.table_bytes != 0 ? std::min(options.table_bytes, free / 8 * 7) : free / 4 * 3;
  std::map<const Table*, TableMirror*> mirror_of;
  for (const auto& entry : plan.graph.vars()) {
    const GraphVar& var = entry.second;
    if (var.role != Role::kState || var.place != Device::kGpu) continue;
    Variable& original = model.scope().Get(var.name);
    if (original.is_parameter()) {
      WithContext(var.Context(), [&] { CopyParameter(var.name, original.parameter()); });
      continue;
    }
    const bool initializes = var.param && var.param->initializer;
    std::unique_ptr<TableMirror> mirror = LoadGpuBackend().mirror(
        original.table(),
        {var.name, initializes ? RowInitOf(*var.param->initializer) : std::nullopt, &budget_,
         options.max_keys, rank, plan.gpus->ranks()});
    mirrors_.push_back({var.name, mirror.get()});
    mirror_of[&original.table()] = mirror.get();
    scope_.Add(var.name, Variable(original.meta(), std::move(mirror)));
  }
  for (const auto& [table, mirror] : mirror_of) {
    for (const Table* part : table->parts()) mirror->AddPart(*mirror_of.at(part));
  }
}

void GpuState::CopyParameter(const std::string& name, Parameter& original) {
  const auto copy = [&](LoDTensor& from, LoDTensor& to) {
    to = LoDTensor(from.meta(), &queue_->gpu());
    to.Allocate();
    to.CopyElementsFrom(from);
    if (!original.is_static()) tensors_.emplace_back(&from, &to);
  };
  auto parameter = std::make_unique<Parameter>(Shape{1});
  if (original.is_static()) parameter->MakeStatic();
  copy(original.value(), parameter->value());
  for (Parameter::State& state : original.states()) {
    copy(state.values, parameter->states().emplace_back(Parameter::State{state.spec, {}}).values);
  }
  scope_.Add(name, Variable(std::move(parameter)));
}

void GpuState::WriteBackParameters() {
  const gpu::UseQueue use(queue_.get());
  for (const auto& [original, copy] : tensors_) original->CopyElementsFrom(*copy);
}

}  // namespace hedgerow
