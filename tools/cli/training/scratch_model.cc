#include "tools/cli/training/scratch_model.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "framework/base/error.h"

namespace hedgerow::cli {

ScratchModel::ScratchModel() {
  const char* given = std::getenv("TMPDIR");
  const std::string parent = given != nullptr && *given != '\0' ? given : "/tmp";
  path_ = JoinPath(parent, "hedgerow-best-XXXXXX");
  if (mkdtemp(path_.data()) == nullptr) {
    const std::string reason = std::generic_category().message(errno);
    throw Error(StrCat("cannot keep the best epoch in ", Quoted{parent}, ": ", reason,
                       "; set TMPDIR, or give --out"));
  }
  writer_.emplace(LocalFileSystem(), path_);
}

ScratchModel::~ScratchModel() {
  writer_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace hedgerow::cli
