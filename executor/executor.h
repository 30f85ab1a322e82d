#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "executor/replica.h"

namespace hedgerow {

class ParameterServer;

// Runs the steps of a plan on a model. A GPU works on copies of the model's state and lags behind
// the host, so only after Settle is the model up to date and every error thrown. The ranks of the
// plan's cluster take each step together.
class Executor {
 public:
  // Both must outlive this object. Load any saved state into the model first.
  Executor(const Plan& plan, Model& model);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // `inputs` must be prepared for the same plan, and must not change while fetches are read.
  void Step(const StepInputs& inputs);
  // Waits for all steps, and throws any of their errors.
  void Wait();
  // Waits, and brings the model up to date.
  void Settle();
  // Call after the last step. Settles, and reports how full the tables on a GPU became.
  void Finish();

  // One of the plan's fetches. The variable never moves, and holds the result of the last step; a
  // parameter or a table does so after Settle.
  const Variable& Fetch(const std::string& name);
  // `take` gets the plan's watched scalar for each step, in order, and by Wait at the latest.
  void Watch(std::function<void(float)> take) { take_watched_ = std::move(take); }

  const Plan& plan() const { return *plan_; }
  Model& model() const { return *model_; }
  // Null without a GPU.
  ParameterServer* server() { return server_.get(); }

 private:
  class StepTracker;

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
