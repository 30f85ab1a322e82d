#pragma once

#include "jobs/text/plain_text.h"
#include "tools/cli/command_line.h"

// What the command says about itself, to people and to the shell.
namespace hedgerow::cli {

std::string GeneralHelp();
std::string CommandHelp(const jobs::Command& command);

// What the last of `words` may become, one a line: commands, flags or shipped models. The words
// are those after the program's name. The shell adds the names of files.
std::string Completions(std::span<const std::string> words);

// "--name=VALUE".
std::string FlagUsage(const jobs::Option& option);
// Whether it may be given with no value, which then is "true".
bool IsSwitch(const jobs::Option& option);
bool TakesFiles(const Invocation& invocation);

}  // namespace hedgerow::cli
