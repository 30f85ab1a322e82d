#include "jobs/setup/model_setup.h"

#include <algorithm>
#include <random>

#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "framework/pruning/mask.h"
#include "jobs/export/compaction.h"

namespace hedgerow {

uint64_t DrawSeed() {
  // Small enough for any reader of JSON to keep exact.
  constexpr uint64_t kLargest = (uint64_t{1} << 53) - 1;
  std::random_device system;
  return std::uniform_int_distribution<uint64_t>(1, kLargest)(system);
}

Program SavedProgram(const proto::Manifest& saved, const std::string& path,
                     const std::vector<std::string>& overrides, bool may_train) {
  for (const std::string& assignment : overrides) {
    const std::string field = assignment.substr(0, assignment.find('='));
    const auto has = [&](const char* part) { return field.find(part) != std::string::npos; };
    Require(!has(".param") || has(".param.sparse") || (may_train && has(".param.optimizer")),
            "--set=", Quoted{assignment},
            ": scoring takes parameters as they were saved; only `train` and `run` change them");
  }
  Program program = ProgramOf(saved.program(), path, overrides);
  for (const OpDesc& op : program.ops) {
    Require(Operators().Find(op.type) != nullptr, op.Context(),
            ": it is not built in; give the --plugin that the model was trained with");
  }
  return program;
}

void KeepSparsity(const proto::Manifest& saved, CompileOptions& options) {
  options.densities = DensitiesOf(saved);
  for (const proto::SavedParameter& parameter : saved.parameter()) {
    if (parameter.has_pattern() ||
        std::ranges::count(parameter.state(), kPruningMask, &proto::StateSlice::name) > 0) {
      options.masked.push_back(parameter.name());
    }
  }
}

}  // namespace hedgerow
