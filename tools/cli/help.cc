#include "tools/cli/help.h"

#include <algorithm>

namespace hedgerow::cli {
namespace {

// For the word that follows `before`.
jobs::Names Candidates(std::span<const std::string> before, bool is_flag) {
  if (before.empty() && is_flag) return {"--help", "--version"};
  if (before.empty()) return NamesOf(Commands());
  const auto command = std::ranges::find(Commands(), before[0], &jobs::Command::name);
  if (command == Commands().end()) return {};
  if (is_flag) {
    const Invocation invocation(*command);
    jobs::Names flags = {"--help"};
    for (const jobs::Option& option : invocation.call.options.options()) {
      flags.push_back(StrCat("--", option.spec.name, IsSwitch(option) ? "" : "="));
    }
    return flags;
  }
  const auto operand = std::ranges::count_if(
      before.subspan(1), [](const std::string& word) { return !word.starts_with('-'); });
  const bool is_program =
      operand < std::ssize(command->operands) && command->operands[operand].ends_with("PROGRAM");
  return is_program ? jobs::ShippedPrograms() : jobs::Names();
}

}  // namespace

std::string GeneralHelp() {
  std::vector<jobs::Names> rows;
  constexpr const char* kHeadings[] = {"Data and training", "Programs", "Saved models"};
  std::string listing;
  for (size_t i = 0; i < Commands().size(); ++i) {
    const jobs::Command& command = Commands()[i];
    rows.push_back({"", command.name, command.summary});
    if (i + 1 < Commands().size() && Commands()[i + 1].group == command.group) continue;
    listing += StrCat("\n", kHeadings[static_cast<size_t>(command.group)], "\n",
                      jobs::FormatColumns(rows));
    rows.clear();
  }
  return StrCat(
      "Hedgerow trains and scores sparse models.\n\nUsage: hedgerow COMMAND ...\n", listing,
      "\n`hedgerow COMMAND --help` gives a command's flags, and --version the release.\n"
      "Exit status: 0 success; 2 a wrong command line, program, data or model; 1 anything "
      "else.\n");
}

std::string CommandHelp(const jobs::Command& command) {
  const Invocation invocation(command);
  const jobs::OptionSet& flags = invocation.call.options;
  std::string help = StrCat(command.summary, "\n\nUsage: hedgerow ", command.name);
  for (const std::string& operand : command.operands) help += " " + operand;
  for (const std::string& flag : command.required_options) {
    help += " " + FlagUsage(*flags.Find(flag));
  }
  help += StrCat(" [flags]\nExample: hedgerow ", command.example, "\n\n");
  for (const jobs::Option& flag : flags.options()) {
    help += StrCat("  ", FlagUsage(flag), "\n      ", flag.Description(), "\n");
  }
  if (std::ranges::contains(command.operands, "PROGRAM")) {
    help += "\nPROGRAM is a .pbtxt or .pb file, or one of the shipped models:\n  " +
            Join(jobs::ShippedPrograms(), " ") + "\n";
  }
  if (TakesFiles(invocation)) {
    help +=
        "\nFILES is a comma-separated list of files, folders or patterns; - is standard input.\n";
  }
  return help;
}

std::string Completions(std::span<const std::string> words) {
  // A flag's value is left to the shell.
  if (words.empty() || words.back().contains('=')) return "";
  const std::string& start = words.back();
  std::string lines;
  for (const std::string& word :
       Candidates(words.first(words.size() - 1), start.starts_with('-'))) {
    if (word.starts_with(start)) lines += word + "\n";
  }
  return lines;
}

std::string FlagUsage(const jobs::Option& option) {
  const std::string_view value = option.ValueName();
  if (value.starts_with('[')) return StrCat("--", option.spec.name, "[=", value.substr(1));
  return StrCat("--", option.spec.name, value.empty() ? "" : "=", value);
}

bool IsSwitch(const jobs::Option& option) {
  return option.ValueName().empty() || option.ValueName().starts_with('[');
}

bool TakesFiles(const Invocation& invocation) {
  return std::ranges::contains(invocation.call.options.options(), "FILES",
                               &jobs::Option::ValueName);
}

}  // namespace hedgerow::cli
