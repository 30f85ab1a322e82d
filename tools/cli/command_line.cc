#include "tools/cli/command_line.h"

#include <algorithm>

#include "executor/program/shipped_models.h"
#include "framework/base/error.h"
#include "tools/cli/completion.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/version.h"

namespace hedgerow::cli {
namespace {

bool AsksForHelp(const std::string& word) {
  return word == "--help" || word == "-h" || word == "-help";
}

bool TakesFiles(const Command& command) {
  return std::ranges::any_of(FlagsOf(command), [](const std::string& flag) {
    return FlagUsage(flag).ends_with("=FILES");
  });
}

std::string GeneralHelp() {
  std::vector<std::vector<std::string>> rows;
  constexpr const char* kHeadings[] = {"Data and training", "Programs", "Saved models"};
  std::string listing;
  for (size_t i = 0; i < Commands().size(); ++i) {
    const Command& command = Commands()[i];
    rows.push_back({"", command.name, command.summary});
    if (i + 1 < Commands().size() && Commands()[i + 1].group == command.group) continue;
    listing +=
        StrCat("\n", kHeadings[static_cast<size_t>(command.group)], "\n", FormatColumns(rows));
    rows.clear();
  }
  return StrCat(
      "Hedgerow trains and scores sparse models.\n\nUsage: hedgerow COMMAND ...\n", listing,
      "\n`hedgerow COMMAND --help` gives a command's flags, and --version the release.\n"
      "Exit status: 0 success; 2 a wrong command line, program, data or model; 1 anything "
      "else.\n");
}

std::string CommandHelp(const Command& command) {
  std::string help = StrCat(command.summary, "\n\nUsage: hedgerow ", command.name);
  for (const std::string& operand : command.operands) help += " " + operand;
  for (const std::string& flag : command.required_flags) help += " " + FlagUsage(flag);
  help += StrCat(" [flags]\nExample: hedgerow ", command.example, "\n\n");
  for (const std::string& flag : FlagsOf(command)) help += DescribeFlag(flag);
  if (std::ranges::count(command.operands, "PROGRAM") > 0) {
    help += "\nPROGRAM is a .pbtxt or .pb file, or one of the shipped models:\n  " +
            Join(ShippedModels(), " ") + "\n";
  }
  if (TakesFiles(command)) {
    help +=
        "\nFILES is a comma-separated list of files, folders or patterns; - is standard input.\n";
  }
  return help;
}

const Command& FindCommand(const std::string& name) {
  const auto found = std::ranges::find(Commands(), name, &Command::name);
  if (found != Commands().end()) return *found;
  Require(!name.starts_with('-'), "the command must come before ", Quoted{name},
          "; see `hedgerow --help`");
  Refuse("unknown command ", Quoted{name}, Suggest(name, NamesOf(Commands())));
}

// Sets the flag at the front of `words`, and returns how many words it took.
size_t TakeFlag(const Command& command, std::span<const std::string> words) {
  const std::string& word = words[0];
  const size_t start = word.starts_with("--") ? 2 : 1;
  const size_t equals = word.find('=');
  std::string name = word.substr(start, equals == std::string::npos ? equals : equals - start);
  std::ranges::replace(name, '-', '_');
  std::vector<std::string> known = FlagsOf(command);
  if (std::ranges::count(known, name) == 0) {
    for (std::string& flag : known) flag.insert(0, "--");
    Refuse("`", command.name, "` has no flag ", Quoted{"--" + name}, Suggest("--" + name, known));
  }
  if (equals != std::string::npos || IsSwitch(name)) {
    SetFlag(name, equals != std::string::npos ? word.substr(equals + 1) : "true");
    return 1;
  }
  Require(words.size() > 1 && !words[1].starts_with("--"), "--", name, " has no value");
  SetFlag(name, words[1]);
  return 2;
}

Operands ParseArguments(const Command& command, std::span<const std::string> words) {
  std::vector<std::string> operands;
  bool flags_ended = false;
  // Unlike other flags with a value, --profile does not take the next word for it.
  std::string after_profile;
  while (!words.empty()) {
    size_t taken = 1;
    if (flags_ended || !words[0].starts_with('-') || words[0] == "-") {
      operands.push_back(words[0]);
    } else if (words[0] == "--") {
      flags_ended = true;
    } else {
      taken = TakeFlag(command, words);
      if (words[0] == "--profile" && words.size() > 1 && words[1].ends_with(".json")) {
        after_profile = words[1];
      }
    }
    words = words.subspan(taken);
  }
  const std::string see_help = StrCat("; see `hedgerow ", command.name, " --help`");
  const Operands& wanted = command.operands;
  if (operands.size() > wanted.size() && (wanted.empty() || !wanted.back().ends_with("..."))) {
    const Quoted extra{operands[wanted.size()]};
    Require(after_profile.empty(), "unexpected argument ", extra,
            "; for a trace, write --profile=", Printable(after_profile));
    Refuse("unexpected argument ", extra,
           TakesFiles(command) ? "; separate files with commas, and quote a pattern" : see_help);
  }
  if (operands.size() < wanted.size() && !wanted[operands.size()].starts_with('[')) {
    Refuse("`", command.name, "` needs ", wanted[operands.size()], see_help);
  }
  for (const std::string& flag : command.required_flags) {
    Require(WasGiven(flag), "`", command.name, "` needs ", FlagUsage(flag), see_help);
  }
  return operands;
}

}  // namespace

Invocation ParseCommandLine(std::span<const std::string> arguments) {
  if (arguments.empty()) Refuse("no command was given\n\n", Trim(GeneralHelp()));
  const std::string& first = arguments[0];
  if (first == "--version") return {.text = DescribeVersion()};
  if (first == "--complete") return {.text = Completions(arguments.subspan(1))};
  if (first == "help" || AsksForHelp(first)) {
    return {.text = arguments.size() > 1 ? CommandHelp(FindCommand(arguments[1])) : GeneralHelp()};
  }
  const Command& command = FindCommand(first);
  if (std::ranges::any_of(arguments, AsksForHelp)) return {.text = CommandHelp(command)};
  return {&command, ParseArguments(command, arguments.subspan(1))};
}

}  // namespace hedgerow::cli
