#include "tests/support/paths.h"

#include <cstdlib>
#include <filesystem>

namespace hedgerow::testing {

using std::filesystem::path;

namespace {

// In the GPU bundle, one folder stands for both.
path Folder(const char* usual) {
  const char* bundle = std::getenv("HEDGEROW_BUNDLE");
  return bundle != nullptr ? bundle : usual;
}

}  // namespace

std::string SourcePath(std::string_view relative) { return Folder(HEDGEROW_SOURCE_DIR) / relative; }
std::string BuildPath(std::string_view relative) { return Folder(HEDGEROW_BINARY_DIR) / relative; }

bool IsBuildSanitized() { return HEDGEROW_SANITIZED != 0; }

std::optional<std::string> FindData(std::string_view relative) {
  const char* folder = std::getenv("HEDGEROW_DATA");
  path file = path(SourcePath(folder != nullptr ? folder : "../shared/data")) / relative;
  if (!exists(file)) return std::nullopt;
  return file;
}

}  // namespace hedgerow::testing
