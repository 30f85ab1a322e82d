#include "executor/replica.h"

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

Replica::Replica(const Plan& plan, Scope& state, const RunState& run, int rank, gpu::Queue* queue)
    : rank_(rank), queue_(queue), scope_(&state) {
  const gpu::UseQueue use(queue_);
  for (const std::string& name : StepInputs::Names(plan)) {
    inputs_.push_back(&scope_.Add(name, NewVariable(plan, name, rank)));
  }
  for (const std::vector<size_t>& positions : plan.waves) {
    Wave& wave = waves_.emplace_back();
    for (const size_t position : positions) {
      const OpDesc& op = plan.graph.ops()[position];
      const bool exchanges = !plan.cluster->alone() && MakerOf(op).uses_exchange();
      std::vector<BoundOp>& on_host = exchanges ? wave.exchanging : wave.on_cpu;
      (op.place == Device::kGpu ? wave.on_gpu : on_host).emplace_back(plan, op, scope_, run, rank);
    }
  }
  std::map<size_t, const LoDTensor*> first_users;
  for (const auto& [name, buffer] : plan.memory.buffer_of) {
    LoDTensor& tensor = scope_.Get(name).tensor();
    tensor.ShareMemoryWith(*first_users.emplace(buffer, &tensor).first->second);
  }
}

Replica::~Replica() { Drain(); }

// Waits for the GPU even after an error, so that no queued work outlives its memory.
void Replica::Drain() noexcept {
  if (queue_ == nullptr) return;
  try {
    queue_->EndStep();
    queue_->Wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed GPU uses no memory
  }
}

void Replica::Step(const StepInputs& inputs) {
  const StepInputs::Part& part = inputs.parts_[static_cast<size_t>(rank_)];
  const gpu::UseQueue use(queue_);
  for (size_t i = 0; i < inputs_.size(); ++i) Adopt(*part.variables[i], *inputs_[i]);
  if (queue_ == nullptr) return RunWaves();
  try {
    queue_->WaitFor(*part.prepared);
    queue_->BeginStep();
    RunWaves();
    queue_->EndStep();
    queue_->Record(*part.consumed);
  } catch (...) {
    Drain();
    // A fault on the GPU came first, and may be the cause.
    Check();
    throw;
  }
}

void Replica::RunWaves() {
  for (Wave& wave : waves_) {
    for (BoundOp& op : wave.on_gpu) {
      queue_->Branch();
      op.Run();
    }
    if (!wave.on_gpu.empty()) queue_->Join();
    if (wave.on_cpu.empty() && wave.exchanging.empty()) continue;
    // Results of a GPU that has met a fault must not reach the host's state.
    if (queue_ != nullptr) Check();
    RunOnCpu(wave);
  }
}

// The exchange goes first, as other ranks wait for it.
void Replica::RunOnCpu(Wave& wave) {
  const int64_t first = wave.exchanging.empty() ? 0 : 1;
  wave.loop.Run(first + std::ssize(wave.on_cpu), [&](int64_t task) {
    if (task >= first) return wave.on_cpu[static_cast<size_t>(task - first)].Run();
    for (BoundOp& op : wave.exchanging) op.Run();
  });
}

void Replica::Check() {
  for (Wave& wave : waves_) {
    for (BoundOp& op : wave.on_gpu) op.Check();
  }
}

}  // namespace hedgerow
