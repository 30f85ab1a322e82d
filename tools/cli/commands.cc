#include "tools/cli/commands.h"

#include <algorithm>
#include <tuple>

namespace hedgerow::cli {
namespace {

std::vector<Command>& Registered() {
  static std::vector<Command> commands;
  return commands;
}

}  // namespace

const std::vector<Command>& Commands() { return Registered(); }

void AddCommand(Command command) {
  const auto place = [](const Command& other) { return std::tie(other.group, other.name); };
  const auto position = std::ranges::lower_bound(Registered(), place(command), {}, place);
  Registered().insert(position, std::move(command));
}

std::vector<std::string> FlagsOf(const Command& command) {
  std::vector<std::string> flags = command.required_flags;
  flags.insert(flags.end(), command.optional_flags.begin(), command.optional_flags.end());
  return flags;
}

std::vector<std::string> Computing(std::vector<std::string> flags) {
  flags.insert(flags.end(),
               {"set", "plugin", "threads", "place", "tf32", "gpu_table_bytes", "gpu_occupancy",
                "disable_passes", "load_missing_parameter_strategy", "profile", "overwrite"});
  return flags;
}

}  // namespace hedgerow::cli
