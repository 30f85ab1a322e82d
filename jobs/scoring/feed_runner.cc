#include "jobs/scoring/feed_runner.h"

#include <set>

#include "framework/pruning/sparse_parameter.h"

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
  std::string json = "{";
  for (const auto& [name, variable] : fetches_) {
    if (json.size() > 1) json += ", ";
    AppendJsonString(json, name);
    json += ": ";
    if (variable->is_parameter() && variable->parameter().pattern()) {
      Variable dense(VarMeta{});
      dense.tensor() = DenseValue(variable->parameter());
      AppendJson(json, dense);
    } else {
      AppendJson(json, *variable);
    }
  }
  return json + "}";
}

}  // namespace hedgerow
