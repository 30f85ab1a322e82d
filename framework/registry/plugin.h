#pragma once

#include <string>

#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Loads a shared library, whose registration macros then add to the registries. It stays loaded.
// Call it before any program is compiled, from one thread.
void LoadPlugin(const std::string& path);

// An optional part of Hedgerow, whose file lies beside this library.
struct Module {
  const char* name;
  const char* file;
  // Ends "it is built where ... found".
  const char* needs;
};

// Loads it unless it `is_installed`, which loading must bring about. Refuses, with the cause, one
// that cannot be loaded.
void LoadModule(const Module& module, FunctionRef<bool()> is_installed);

}  // namespace hedgerow
