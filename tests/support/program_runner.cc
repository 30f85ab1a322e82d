#include "tests/support/program_runner.h"

#include <cmath>

#include "executor/program/program_io.h"

namespace hedgerow::testing {
namespace {

Plan CompileText(std::string_view program, const std::vector<std::string>& fetches,
                 CompileOptions options) {
  options.fetches = fetches;
  return Compile(ParseProgram(program, "test.pbtxt"), options);
}

}  // namespace

ProgramRunner::ProgramRunner(std::string_view program, const std::vector<std::string>& fetches,
                             CompileOptions options, uint64_t seed)
    : fetches_(fetches),
      plan_(CompileText(program, fetches, std::move(options))),
      model_(plan_.graph, seed, *plan_.cluster) {}

std::string ProgramRunner::StepText(std::string_view feed) {
  if (!runner_) runner_ = std::make_unique<FeedRunner>(plan_, model_, fetches_);
  ParseFeedLine(feed, runner_->targets());
  return runner_->Step();
}

int ProgramRunner::Count(std::string_view type) const {
  return static_cast<int>(std::ranges::count(plan_.graph.ops(), type, &OpDesc::type));
}

std::vector<float> Flatten(const nlohmann::json& value) {
  if (!value.is_array()) return {value.is_null() ? NAN : value.get<float>()};
  std::vector<float> numbers;
  for (const nlohmann::json& element : value) {
    const std::vector<float> inner = Flatten(element);
    numbers.append_range(inner);
  }
  return numbers;
}

}  // namespace hedgerow::testing
