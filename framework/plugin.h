#pragma once

#include <string>

namespace hedgerow {

// Loads a shared library, whose registration macros then add to the registries. It stays loaded.
// Call it before any program is compiled, from one thread.
void LoadPlugin(const std::string& path);

}  // namespace hedgerow
