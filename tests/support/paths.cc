#include "tests/support/paths.h"

#include <cstdlib>
#include <filesystem>

namespace hedgerow::testing {

using std::filesystem::path;

std::string SourcePath(std::string_view relative) { return path(HEDGEROW_SOURCE_DIR) / relative; }
std::string BuildPath(std::string_view relative) { return path(HEDGEROW_BINARY_DIR) / relative; }

std::optional<std::string> FindData(std::string_view relative) {
  const char* folder = std::getenv("HEDGEROW_DATA");
  path file = path(SourcePath(folder != nullptr ? folder : "../shared/data")) / relative;
  if (!exists(file)) return std::nullopt;
  return file;
}

}  // namespace hedgerow::testing
