#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/scoring/feed_runner.h"

namespace hedgerow::testing {

// What `hedgerow run` does, for a program given as text. Messages call it "test.pbtxt".
class ProgramRunner {
 public:
  ProgramRunner(std::string_view program, const std::vector<std::string>& fetches,
                CompileOptions options = {}, uint64_t seed = 1);

  // Runs a step on one line of feed, and returns the fetches by name.
  nlohmann::json Step(std::string_view feed = "{}") {
    return nlohmann::json::parse(StepText(feed));
  }
  // The same as it is printed, in which equal text means equal bits.
  std::string StepText(std::string_view feed = "{}");

  const Plan& plan() const { return plan_; }
  // Load any saved state before the first step.
  Model& model() { return model_; }
  // How many operators of a type the plan has.
  int Count(std::string_view type) const;

 private:
  std::vector<std::string> fetches_;
  Plan plan_;
  Model model_;
  std::unique_ptr<FeedRunner> runner_;
};

// The numbers of nested arrays, in order. null reads as NaN.
std::vector<float> Flatten(const nlohmann::json& value);

}  // namespace hedgerow::testing
