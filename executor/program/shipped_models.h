#pragma once

#include <string>
#include <vector>

namespace hedgerow {

// The names of the programs that come with Hedgerow, such as "fm", in order.
std::vector<std::string> ShippedModels();

// The file of a program. A word with no dot or slash names a shipped model, unless a file has that
// name; an unknown one is refused with the list. Any other path comes back as it is.
std::string FindProgramFile(const std::string& name_or_path);

}  // namespace hedgerow
