#pragma once

#include <string_view>

#include "jobs/interface/options.h"

namespace hedgerow::cli {

// Writes a result to standard output at once. A failed write throws an Error.
void Print(std::string_view text);
// A line for the user, to standard error.
void Note(std::string_view line);
// From now on, nothing is written.
void Mute();

// Makes the job print its notes and its report. Its progress is a bar on a terminal, and elsewhere
// a line now and then.
void Observe(jobs::RunOptions& run, bool as_json);

}  // namespace hedgerow::cli
