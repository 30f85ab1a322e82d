#pragma once

#include <string>

namespace hedgerow {

// The absolute path of the folder that holds this library. Modules, helpers and shipped models are
// found from there, so an installed tree can be moved.
const std::string& LibraryFolder();

}  // namespace hedgerow
