#include "framework/base/installation.h"

#include <dlfcn.h>

#include <filesystem>

namespace hedgerow {
namespace {

std::string LocateLibrary() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&LocateLibrary), &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname != nullptr ? library.dli_fname : "", ignored)
      .parent_path();
}

// The loader's path may be relative, so it is resolved before the process can change its folder.
[[gnu::constructor]] void LocateLibraryAtLoad() { LibraryFolder(); }

}  // namespace

const std::string& LibraryFolder() {
  static const std::string folder = LocateLibrary();
  return folder;
}

}  // namespace hedgerow
