#include "tools/cli/command_line.h"

#include <glog/logging.h>
#include <strings.h>

#include <algorithm>
#include <tuple>

#include "hedgerow/hedgerow.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"
#include "tools/cli/serve.h"

namespace hedgerow::cli {
namespace {

using jobs::Command;

bool AsksForHelp(const std::string& word) {
  return word == "--help" || word == "-h" || word == "-help";
}

const Command& FindCommand(const std::string& name) {
  const auto found = std::ranges::find(Commands(), name, &Command::name);
  if (found != Commands().end()) return *found;
  Require(!name.starts_with('-'), "the command must come before ", Quoted{name},
          "; see `hedgerow --help`");
  Refuse("unknown command ", Quoted{name}, Suggest(name, NamesOf(Commands())));
}

// A switch takes the spellings that gflags does, such as the True that a Python script writes.
std::string PlainAnswer(const std::string& text) {
  for (const char* word : {"true", "yes", "t", "y", "false", "no", "f", "n"}) {
    if (strcasecmp(text.c_str(), word) == 0) return *word == 't' || *word == 'y' ? "true" : "false";
  }
  return text;
}

void SetFlag(jobs::Call& call, const jobs::Option& option, const std::string& text) {
  const std::string value = option.ValueName().empty() ? PlainAnswer(text) : text;
  const std::string name = option.spec.name;
  jobs::Names& given = call.texts[name];
  if (!given.empty() && !option.IsRepeatable()) {
    Require(given.back() == value, "--", name, " is given twice, as ", Quoted{given.back()},
            " and as ", Quoted{value},
            option.ValueName() == "FILES" ? "; separate files with commas" : "");
    return;
  }
  // An empty variable in a script must not turn --out=$DIR into saving nothing.
  Require(!value.empty() || name == "fetch" || name == "disable_passes", "--", name,
          " has no value");
  given.push_back(value);
  option.set(value);
}

// Sets the flag at the front of `words`, and returns how many words it took.
size_t TakeFlag(Invocation& invocation, std::span<const std::string> words) {
  const std::string& word = words[0];
  const size_t start = word.starts_with("--") ? 2 : 1;
  const size_t equals = word.find('=');
  std::string name = word.substr(start, equals == std::string::npos ? equals : equals - start);
  std::ranges::replace(name, '-', '_');
  jobs::Call& call = invocation.call;
  const jobs::Option* option = call.options.Find(name);
  if (option == nullptr) {
    jobs::Names known;
    for (const jobs::Option& one : call.options.options()) {
      known.push_back(StrCat("--", one.spec.name));
    }
    Refuse("`", invocation.command.name, "` has no flag ", Quoted{"--" + name},
           Suggest("--" + name, known));
  }
  if (equals != std::string::npos || IsSwitch(*option)) {
    SetFlag(call, *option, equals != std::string::npos ? word.substr(equals + 1) : "true");
    return 1;
  }
  Require(words.size() > 1 && !words[1].starts_with("--"), "--", name, " has no value");
  SetFlag(call, *option, words[1]);
  return 2;
}

void ParseArguments(Invocation& invocation, std::span<const std::string> words) {
  const Command& command = invocation.command;
  jobs::Names& operands = invocation.call.operands;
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
      taken = TakeFlag(invocation, words);
      if (words[0] == "--profile" && words.size() > 1 && words[1].ends_with(".json")) {
        after_profile = words[1];
      }
    }
    words = words.subspan(taken);
  }
  const std::string see_help = StrCat("; see `hedgerow ", command.name, " --help`");
  const jobs::Names& wanted = command.operands;
  if (operands.size() > wanted.size() && (wanted.empty() || !wanted.back().ends_with("..."))) {
    const Quoted extra{operands[wanted.size()]};
    Require(after_profile.empty(), "unexpected argument ", extra,
            "; for a trace, write --profile=", jobs::Printable(after_profile));
    Refuse("unexpected argument ", extra,
           TakesFiles(invocation) ? "; separate files with commas, and quote a pattern" : see_help);
  }
  if (operands.size() < wanted.size() && !wanted[operands.size()].starts_with('[')) {
    Refuse("`", command.name, "` needs ", wanted[operands.size()], see_help);
  }
  for (const std::string& flag : command.required_options) {
    Require(invocation.call.texts.contains(flag), "`", command.name, "` needs ",
            FlagUsage(*invocation.call.options.Find(flag)), see_help);
  }
}

}  // namespace

const std::vector<Command>& Commands() {
  static const std::vector<Command> kCommands = [] {
    std::vector<Command> commands = jobs::Commands();
    commands.push_back(ServeCommand());
    std::ranges::sort(commands, {}, [](auto& one) { return std::tie(one.group, one.name); });
    return commands;
  }();
  return kCommands;
}

Invocation::Invocation(const Command& of) : command(of), call(of) {
  jobs::OptionSet& flags = call.options;
  if (command.has_json) flags.Add({"json", "Print the result as one line of JSON."}, &json);
  flags.Add({"plugin", "FILE: Load a library of operators. Repeatable."}, &plugins);
  // These run a program's steps, and all but `run` can share them among ranks.
  if (flags.Find("tf32") != nullptr) {
    flags.Add({"profile",
               "[FILE]: Print the time of each stage and operator to standard error. With a file, "
               "also write a Chrome trace there, for Perfetto."},
              &profile);
    if (flags.Find("overwrite") == nullptr) {
      flags.Add({"overwrite", "Let a trace replace a file of another kind."}, &call.Own<bool>());
    }
    if (command.name != "run") {
      flags.Add({"rank_timeout",
                 "SECONDS: Under MPI, end the job if a rank is silent for so long. Default: 60.", 1,
                 INT32_MAX},
                &rank_timeout);
    }
  }
  flags.Add({"v", "N: Log more of what it does to standard error, from 1 up."}, &FLAGS_v);
}

std::unique_ptr<Invocation> ParseCommandLine(std::span<const std::string> arguments) {
  if (arguments.empty()) Refuse("no command was given\n\n", Trim(GeneralHelp()));
  const std::string& first = arguments[0];
  if (first == "--version") {
    Print(StrCat("hedgerow ", api::Version(), "\n", jobs::DescribeBuild()));
  } else if (first == "--complete") {
    Print(Completions(arguments.subspan(1)));
  } else if (first == "help" || AsksForHelp(first)) {
    Print(arguments.size() > 1 ? CommandHelp(FindCommand(arguments[1])) : GeneralHelp());
  } else if (const Command& command = FindCommand(first);
             std::ranges::any_of(arguments, AsksForHelp)) {
    Print(CommandHelp(command));
  } else {
    auto invocation = std::make_unique<Invocation>(command);
    ParseArguments(*invocation, arguments.subspan(1));
    return invocation;
  }
  return nullptr;
}

}  // namespace hedgerow::cli
