#include "tools/cli/completion.h"

#include <algorithm>
#include <vector>

#include "executor/program/shipped_models.h"
#include "framework/base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"

namespace hedgerow::cli {
namespace {

std::vector<std::string> FlagCandidates(const Command& command) {
  std::vector<std::string> candidates = {"--help"};
  for (const std::string& flag : FlagsOf(command)) {
    candidates.push_back(StrCat("--", flag, IsSwitch(flag) ? "" : "="));
  }
  return candidates;
}

// For the word that follows `before`.
std::vector<std::string> Candidates(std::span<const std::string> before, bool is_flag) {
  if (before.empty() && is_flag) return {"--help", "--version"};
  if (before.empty()) return NamesOf(Commands());
  const auto command = std::ranges::find(Commands(), before[0], &Command::name);
  if (command == Commands().end()) return {};
  if (is_flag) return FlagCandidates(*command);
  const auto operand = std::ranges::count_if(
      before.subspan(1), [](const std::string& word) { return !word.starts_with('-'); });
  const bool is_program =
      operand < std::ssize(command->operands) && command->operands[operand].ends_with("PROGRAM");
  return is_program ? ShippedModels() : std::vector<std::string>();
}

}  // namespace

std::string Completions(std::span<const std::string> words) {
  // A flag's value is left to the shell.
  if (words.empty() || words.back().find('=') != std::string::npos) return "";
  const std::string& start = words.back();
  std::string lines;
  for (const std::string& word :
       Candidates(words.first(words.size() - 1), start.starts_with('-'))) {
    if (word.starts_with(start)) lines += word + "\n";
  }
  return lines;
}

}  // namespace hedgerow::cli
