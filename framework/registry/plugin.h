#pragma once

#include <string>
#include <vector>

#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Loads a shared library, whose registration macros then add to the registries. It stays loaded.
// Call it before any program is compiled, from one thread.
void LoadPlugin(const std::string& path);
// The paths that LoadPlugin has been given.
const std::vector<std::string>& LoadedPlugins();

// An optional part of Hedgerow, whose file lies beside this library.
struct Module {
  const char* name;
  const char* file;
  // What the build needs, to complete the message "it is built where ... found".
  const char* needs;
};

// Loads the module unless `is_installed` is true already. Throws, with the cause, if it cannot be
// loaded or if `is_installed` is still false afterwards.
void LoadModule(const Module& module, FunctionRef<bool()> is_installed);

}  // namespace hedgerow
