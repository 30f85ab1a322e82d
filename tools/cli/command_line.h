#pragma once

#include <span>
#include <string>

#include "tools/cli/commands.h"

namespace hedgerow::cli {

struct Invocation {
  // Null if the command line only asks for `text`: help, or the version.
  const Command* command = nullptr;
  Operands operands = {};
  std::string text = {};
};

// Sets the flags. `arguments` come after the name of the binary.
Invocation ParseCommandLine(std::span<const std::string> arguments);

}  // namespace hedgerow::cli
