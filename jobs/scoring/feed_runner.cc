#include "jobs/scoring/feed_runner.h"

#include <set>

namespace hedgerow {

FeedRunner::FeedRunner(const Plan& plan, Model& model, const std::vector<std::string>& fetches)
    : inputs_(plan, model), executor_(plan, model) {
  for (const auto& [name, var] : plan.graph.vars()) {
    if (var.role == Role::kFeed) targets_.push_back({name, var.meta, inputs_.Feed(name)});
  }
  std::set<std::string> seen;
  for (const std::string& name : fetches) {
    if (seen.insert(name).second) fetches_.emplace_back(name, &executor_.Fetch(name));
  }
}

std::string FeedRunner::Step() {
  inputs_.Prepare();
  executor_.Step(inputs_);
  executor_.Settle();
  JsonObject json;
  for (const auto& [name, variable] : fetches_) AddVariable(json, name, *variable);
  return json.Text();
}

}  // namespace hedgerow
