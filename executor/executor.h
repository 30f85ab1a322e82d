#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "executor/replica.h"

namespace hedgerow {

class ParameterServer;
class StepTracker;

// Runs the steps of a plan on a model. A GPU works on copies of the model's state, and behind the
// host: the model is up to date, and all errors have been thrown, only after Settle. The ranks of
// the plan's cluster take each step together.
class Executor {
 public:
  // Both must outlive this object. Load any saved state into the model first.
  Executor(const Plan& plan, Model& model);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // `inputs` are prepared, for the same plan, and stay as they are while fetches are read.
  void Step(const StepInputs& inputs);
  // Waits for all steps, and throws any of their errors.
  void Wait();
  // Waits, and brings the model up to date.
  void Settle();
  // After the last step: settles, and tells the user how the tables have fared on a GPU.
  void Finish();

  // One of the plan's fetches. The variable never moves, and holds the result of the last step; a
  // parameter or a table does so after Settle.
  const Variable& Fetch(const std::string& name);
  // `take` gets the plan's watched scalar for each step, in order, and by Wait at the latest.
  void Watch(std::function<void(float)> take) { take_watched_ = std::move(take); }

  // Null without a GPU.
  ParameterServer* server() { return server_.get(); }

 private:
  const Plan* plan_;
  Model* model_;
  std::vector<Table*> tables_;
  std::function<void(float)> take_watched_ = [](float /*value*/) {};
  const LoDTensor* watched_ = nullptr;
  std::unique_ptr<ParameterServer> server_;
  std::unique_ptr<StepTracker> tracker_;
  // Last, as they wait for their GPUs when they are destroyed.
  std::deque<Replica> replicas_;
};

}  // namespace hedgerow
