#pragma once

#include "tools/cli/commands.h"

namespace hedgerow::cli {

// Runs the command, and profiles it if --profile asks. One that fails after a step, or is stopped,
// still gets its profile.
void RunProfiled(const Command& command, const Operands& operands);

}  // namespace hedgerow::cli
