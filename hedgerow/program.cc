#include "executor/program/program_io.h"
#include "executor/program/shipped_models.h"
#include "hedgerow/program_impl.h"

namespace hedgerow::api {

Program Program::Load(const std::string& name_or_path, const Overrides& overrides) {
  return Program(std::make_shared<Impl>(
      Impl{ReadProgram(LocalFileSystem(), FindProgramFile(name_or_path), overrides)}));
}

Program Program::Parse(std::string_view text, const Overrides& overrides) {
  return Program(std::make_shared<Impl>(Impl{ParseProgram(text, "program", overrides)}));
}

const std::string& Program::name() const { return impl_->program.name; }

std::string Program::Text() const { return PrintProgram(impl_->program); }

}  // namespace hedgerow::api
