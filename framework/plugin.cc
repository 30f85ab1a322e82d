#include "framework/plugin.h"

#include <dlfcn.h>

#include "framework/error.h"
#include "framework/registry.h"

namespace hedgerow {

void LoadPlugin(const std::string& path) {
  // Without a slash, dlopen would search the system's folders instead of this one.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    Refuse("cannot load the plug-in ", Quoted{path}, ": ", dlerror());
  }
  const std::string errors = TakeRegistrationErrors();
  Require(errors.empty(), "the plug-in ", Quoted{path}, " is faulty: ", errors);
}

}  // namespace hedgerow
