#pragma once

#include <string>
#include <vector>

#include "data/read_options.h"

namespace hedgerow::cli {

// Adds the flags that say how data files were saved.
std::vector<std::string> ReadingFiles(std::vector<std::string> more);

// What they say. Notes go to standard error, each only once, however many epochs repeat it.
FileOptions FileFlags();

}  // namespace hedgerow::cli
