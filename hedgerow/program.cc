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

std::vector<Program::Loss> Program::Losses() const {
  std::vector<Loss> losses;
  for (const OpDesc& op : program_->ops) {
    const OpInfo* info = Operators().Find(op.type);
    if (info == nullptr || !info->maker.loss() || op.inputs.empty() || op.outputs.empty()) continue;
    const LossKind kind = *info->maker.loss();
    losses.push_back({op.name.empty() ? op.outputs[0] : op.name, op.inputs[0],
                      kind == LossKind::kBinary    ? "binary"
                      : kind == LossKind::kClasses ? "classes"
                                                   : "value"});
  }
  return losses;
}

}  // namespace hedgerow::api
