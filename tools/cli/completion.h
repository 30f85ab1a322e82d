#pragma once

#include <span>
#include <string>

namespace hedgerow::cli {

// What the last of `words` may become, one a line: commands, flags or shipped models. The words
// are those after the program's name. The shell adds the names of files.
std::string Completions(std::span<const std::string> words);

}  // namespace hedgerow::cli
