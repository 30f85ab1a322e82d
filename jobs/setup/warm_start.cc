#include "jobs/setup/warm_start.h"

#include <algorithm>
#include <set>

#include "framework/base/text.h"
#include "framework/table/key_stats.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

std::vector<std::string> StateNames(const Variable& variable) {
  if (!variable.is_parameter()) return NamesOf(variable.table().layout().states());
  std::vector<std::string> names;
  for (const Parameter::State& state : variable.parameter().states()) {
    names.push_back(state.spec.name);
  }
  return names;
}

// "; heading: a, b" for the slices that only `variable` has. Those needed to read a row are never
// dropped.
std::string OwnState(const char* heading, const Variable& variable, const Variable& other) {
  const std::vector<std::string> shared = StateNames(other);
  std::vector<std::string> names = StateNames(variable);
  std::erase_if(names, [&](const std::string& name) {
    return IsNeededToRead(name) || std::ranges::contains(shared, name);
  });
  return names.empty() ? "" : StrCat("; ", heading, ": ", Join(names, ", "));
}

// An export has no counts, and counting from 0 would make its rows look rare.
void MarkCountsUnknown(Table& table) {
  ForEachKey(table, [](const Shard::Entry& entry) {
    if (float* row = entry.slot.row()) StatsOf(row).count = kUnknownCount;
  });
}

class WarmStarter {
 public:
  WarmStarter(const SavedModel& saved, Scope& scope, MissingParameter strategy)
      : saved_(&saved), scope_(&scope), strategy_(strategy) {
    saved.CreateVariables(layouts_);
  }

  WarmStartReport Run() {
    for (auto& [name, variable] : scope_->variables()) {
      if (HeadOf(*scope_, variable) != nullptr) continue;
      const bool loaded = Start(name, variable, true);
      if (variable.is_parameter()) continue;
      if (loaded && saved_->manifest().serving()) MarkCountsUnknown(variable.table());
      // No vector may be without its key's row.
      for (const std::string& part : PartNames(*scope_, variable.table())) {
        Start(part, scope_->Get(part), loaded);
      }
    }
    for (const auto& [name, variable] : layouts_.variables()) {
      if (!loaded_.contains(name)) report_.ignored.push_back(name);
    }
    return report_;
  }

 private:
  bool Start(const std::string& name, Variable& variable, bool allowed) {
    const Variable* old = layouts_.Find(name);
    if (old == nullptr) {
      report_.initialised.push_back(name);
    } else if (DescribeShape(*old) != DescribeShape(variable)) {
      report_.initialised.push_back(
          StrCat(name, " (", DescribeShape(variable), ", saved as ", DescribeShape(*old), ")"));
    } else if (!allowed) {
      report_.initialised.push_back(name + " (its table is not loaded)");
    } else {
      const std::string remarks =
          OwnState("new state", variable, *old) + OwnState("dropped state", *old, variable);
      report_.loaded.push_back(remarks.empty() ? name : StrCat(name, " (", remarks.substr(2), ")"));
      saved_->LoadVariable(name, variable, false);
      loaded_.insert(name);
      return true;
    }
    RequireMayBeMissing(variable, strategy_,
                        StrCat("the warm start has nothing that fits ", Quoted{name}, ", ",
                               DescribeShape(variable)));
    FillMissing(variable, strategy_);
    return false;
  }

  const SavedModel* saved_;
  Scope* scope_;
  MissingParameter strategy_;
  // The saved variables, without their contents.
  Scope layouts_;
  std::set<std::string> loaded_;
  WarmStartReport report_;
};

}  // namespace

WarmStartReport WarmStart(const SavedModel& saved, Model& model, MissingParameter strategy) {
  // The tables keep their day, so the time that has ended it must stay too.
  model.run().latest_day = saved.run().latest_day;
  return WarmStarter(saved, model.scope(), strategy).Run();
}

}  // namespace hedgerow
