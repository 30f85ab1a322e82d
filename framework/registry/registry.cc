#include "framework/registry/registry.h"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "framework/base/error.h"
#include "framework/base/installation.h"

namespace hedgerow {
namespace {

std::string& RegistrationErrors() {
  static std::string errors;
  return errors;
}

std::vector<std::string>& PluginPaths() {
  static std::vector<std::string> paths;
  return paths;
}

}  // namespace

bool RegisterSafely(const char* name, void (*registration)()) noexcept {
  try {
    registration();
  } catch (const std::exception& error) {
    std::string& errors = RegistrationErrors();
    errors += StrCat(errors.empty() ? "" : "\n", "registering ", Quoted{name}, ": ", error.what());
  }
  return true;
}

std::string TakeRegistrationErrors() { return std::exchange(RegistrationErrors(), {}); }

const std::vector<std::string>& LoadedPlugins() { return PluginPaths(); }

void LoadPlugin(const std::string& path) {
  // Without a slash, dlopen would search the system's folders instead of this one.
  const std::string file = !path.contains('/') ? "./" + path : path;
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    Refuse("cannot load the plug-in ", Quoted{path}, ": ", dlerror());
  }
  const std::string errors = TakeRegistrationErrors();
  Require(errors.empty(), "the plug-in ", Quoted{path}, " is faulty: ", errors);
  PluginPaths().push_back(path);
}

void LoadModule(const Module& module, FunctionRef<bool()> is_installed) {
  if (is_installed()) return;
  const std::string path = StrCat(LibraryFolder(), "/", module.file);
  Require(access(path.c_str(), F_OK) == 0, "the ", module.name, " module ", path,
          " is missing; it is built where ", module.needs, " found");
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    Refuse("the ", module.name, " module cannot be loaded: ", dlerror());
  }
  const std::string errors = TakeRegistrationErrors();
  Require(errors.empty() && is_installed(), "the ", module.name, " module ", path,
          " is not of this build");
}

}  // namespace hedgerow
