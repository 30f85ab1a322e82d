#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/feed.h"
#include "executor/executor.h"

namespace hedgerow {

// Runs a plan on feeds that are given by name, and prints its fetches as JSON.
class FeedRunner {
 public:
  // The plan, which has these fetches, and the model must outlive this object.
  FeedRunner(const Plan& plan, Model& model, const std::vector<std::string>& fetches);

  // What to fill before each step, with ParseFeedLine or a FeedReader.
  std::span<const FeedTarget> targets() const { return targets_; }

  // Runs a step, and returns one JSON object.
  std::string Step();
  // See Executor::Finish.
  void Finish() { executor_.Finish(); }

 private:
  StepInputs inputs_;
  Executor executor_;
  std::vector<FeedTarget> targets_;
  std::vector<std::pair<std::string, const Variable*>> fetches_;
};

}  // namespace hedgerow
