#include <algorithm>
#include <map>
#include <set>

#include "executor/passes/passes.h"
#include "framework/base/error.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/pruner.h"

namespace hedgerow {
namespace {

std::string GroupOf(const OpDesc& op) {
  return HasTrait(op, OpTrait::kPrunes) ? op.attrs.Get<std::string>("group") : "";
}

std::string SettingText(const OpDesc& op, const std::string& name) {
  const AttrValue* value = op.attrs.Find(name);
  return value == nullptr ? "not set" : ToString(*value);
}

void RequireSameSettings(const OpDesc& first, const OpDesc& other) {
  for (const AttrSpec& spec : MakerOf(first).attrs()) {
    const std::string expected = SettingText(first, spec.name);
    const std::string given = SettingText(other, spec.name);
    Require(given == expected, other.location, ": in the pruning group ", Quoted{GroupOf(first)},
            ", ", Quoted{spec.name}, " is ", expected, " for ", Quoted{first.inputs[0]}, " but ",
            given, " for ", Quoted{other.inputs[0]});
  }
}

void RequireDistinctInputs(const OpDesc& op) {
  std::set<std::string> seen;
  for (const std::string& name : op.inputs) {
    Require(seen.insert(name).second, op.Context(), ": ", Quoted{name},
            " would count twice towards one threshold");
  }
}

// A parameter's state has room for the start of one schedule.
void ClaimSchedules(const OpDesc& op, std::set<std::string>& scheduled) {
  WithContext(op.Context(), [&] {
    if (!PruningSchedule::Read(op.attrs).timed()) return;
    for (const std::string& name : op.inputs) {
      Require(scheduled.insert(name).second, Quoted{name},
              " is pruned on two schedules, but only one may have 'delay_steps' or 'ramp_steps'; "
              "use one ramp, or resume with the higher ratio");
    }
  });
}

}  // namespace

void HoldMasks(const std::vector<std::string>& masked, Graph& graph) {
  std::set<std::string> unheld(masked.begin(), masked.end());
  for (const OpDesc& op : graph.ops()) {
    if (HasTrait(op, OpTrait::kHoldsMask)) unheld.erase(op.inputs[0]);
  }
  for (const std::string& name : unheld) {
    if (!graph.Has(name)) continue;
    GraphVar& var = graph.Var(name);
    if (!var.param || var.is_static() || var.meta.kind != VarKind::kTensor) continue;
    if (var.param->sparse) continue;
    std::vector<ComponentDesc>& hooks = var.param->hooks;
    if (std::ranges::contains(hooks, kPruningHook, &ComponentDesc::type)) continue;
    hooks.push_back({kPruningHook, {{"sparsity_ratio", 0.0}}, var.location});
  }
}

void JoinPruningGroups(Graph& graph) {
  std::vector<OpDesc> ops = graph.TakeOps();
  std::map<std::string, std::vector<const OpDesc*>> members;
  for (const OpDesc& op : ops) {
    if (const std::string group = GroupOf(op); !group.empty()) members[group].push_back(&op);
  }
  std::set<std::string> scheduled;
  for (const OpDesc& op : ops) {
    OpDesc joined = op;
    if (const auto group = members.find(GroupOf(op)); group != members.end()) {
      if (&op != group->second.back()) continue;
      joined.inputs.clear();
      for (const OpDesc* member : group->second) {
        RequireSameSettings(*group->second.front(), *member);
        joined.inputs.append_range(member->inputs);
      }
    }
    if (HasTrait(joined, OpTrait::kPrunes)) {
      RequireDistinctInputs(joined);
      ClaimSchedules(joined, scheduled);
    }
    graph.Add(std::move(joined));
  }
}

}  // namespace hedgerow
