#include "executor/program/shipped_models.h"

#include <algorithm>
#include <filesystem>

#include "framework/base/error.h"
#include "framework/base/installation.h"
#include "framework/io/file_system.h"

namespace hedgerow {
namespace {

std::filesystem::path ShippedModelsFolder() {
  const std::filesystem::path library = LibraryFolder();
  // A build folder has this link to the sources.
  const std::filesystem::path built = library / "shipped_models";
  std::error_code ignored;
  return std::filesystem::is_directory(built, ignored)
             ? built
             : library.parent_path() / "share/hedgerow/models";
}

}  // namespace

std::vector<std::string> ShippedModels() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(ShippedModelsFolder(), ignored)) {
    if (entry.path().extension() == ".pbtxt") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string FindProgramFile(const std::string& name_or_path) {
  if (name_or_path.find_first_of("./") != std::string::npos) return name_or_path;
  const FileInfo::Kind kind = LocalFileSystem().Stat(name_or_path).kind;
  // A folder does not hide a shipped model, so `train fm --out=fm` can be repeated.
  if (kind == FileInfo::Kind::kFile || kind == FileInfo::Kind::kOther) return name_or_path;
  const std::vector<std::string> names = ShippedModels();
  if (std::ranges::binary_search(names, name_or_path)) {
    return ShippedModelsFolder() / (name_or_path + ".pbtxt");
  }
  if (kind == FileInfo::Kind::kFolder) return name_or_path;
  Require(!names.empty(), "there is no file ", Quoted{name_or_path}, ", and no shipped model in ",
          ShippedModelsFolder().string());
  Refuse("there is no file or shipped model ", Quoted{name_or_path}, "; the shipped models are ",
         Join(names, ", "));
}

}  // namespace hedgerow
