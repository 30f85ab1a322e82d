#include <algorithm>

#include "executor/passes/label_use.h"
#include "executor/program/program_io.h"
#include "framework/op/op_registry.h"
#include "hedgerow/hedgerow.h"
#include "jobs/setup/model_state.h"

namespace hedgerow::api {

Program Program::Load(const std::string& name_or_path, const Overrides& overrides) try {
  return {std::make_shared<hedgerow::Program>(jobs::ProgramChoice{name_or_path}.Read(overrides)),
          name_or_path};
} catch (const Error&) {
  jobs::RethrowAsKeywords();
}

Program Program::Parse(std::string_view text, const Overrides& overrides) try {
  return {std::make_shared<hedgerow::Program>(ParseProgram(text, "program", overrides)), ""};
} catch (const Error&) {
  jobs::RethrowAsKeywords();
}

const std::string& Program::name() const { return program_->name; }

std::string Program::Text() const { return PrintProgram(*program_); }

bool Program::HasSchedule() const {
  return program_->train &&
         std::ranges::any_of(program_->train->schedules,
                             [](const ScheduleDesc& one) { return one.epochs > 0; });
}

std::vector<Program::Loss> Program::Losses() const {
  std::vector<Loss> losses;
  for (const OpDesc& op : program_->ops) {
    const OpInfo* info = Operators().Find(op.type);
    if (info == nullptr || op.inputs.empty() || op.outputs.empty()) continue;
    const std::string& name = op.name.empty() ? op.outputs[0] : op.name;
    if (IsLabelHead(info->maker)) losses.push_back({name, op.outputs[0], "any"});
    if (!info->maker.loss()) continue;
    const LossKind kind = *info->maker.loss();
    losses.push_back({name, op.inputs[0],
                      kind == LossKind::kBinary    ? "binary"
                      : kind == LossKind::kClasses ? "classes"
                                                   : "value"});
  }
  return losses;
}

}  // namespace hedgerow::api
