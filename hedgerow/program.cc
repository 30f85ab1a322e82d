#include "executor/program/program_io.h"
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

}  // namespace hedgerow::api
