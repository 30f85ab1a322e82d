#pragma once

#include <string>
#include <vector>

#include "executor/step_inputs.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {

// One rank's temporaries and bound operators. Without several GPUs there is just one.
class Replica {
 public:
  // `state` has the parameters and tables. `queue` is null without a GPU. All must outlive this.
  Replica(const Plan& plan, Scope& state, const RunState& run, int rank, gpu::Queue* queue);
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica();

  // Work for a GPU is only queued.
  void Step(const StepInputs& inputs);
  // Throws for any fault that the GPU has met so far.
  void Check();
  const Variable& Get(const std::string& name) { return scope_.Get(name); }

 private:
  // Operators that do not depend on each other, and may run at once.
  struct Wave {
    std::vector<BoundOp> on_gpu;
    std::vector<BoundOp> on_cpu;
    // These talk to other ranks. They run as one task, so that all ranks call in the same order.
    std::vector<BoundOp> exchanging;
    cpu::RecurringLoop loop;
  };

  void RunWaves();
  static void RunOnCpu(Wave& wave);
  void Drain() noexcept;

  int rank_;
  gpu::Queue* queue_;
  Scope scope_;
  // This scope's variable for each of StepInputs::Names.
  std::vector<Variable*> inputs_;
  std::vector<Wave> waves_;
};

}  // namespace hedgerow
