#include "tests/framework/checkpoint/sample_chain.h"

#include "framework/table/ageing.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {

Image ImageOf(const Scope& scope) {
  MemoryFileSystem files;
  proto::Manifest manifest;
  checkpoint::WriteGeneration(files, ".", scope, manifest);
  return FilesUnder(files, ".");
}

Image ImageOf(FileSystem& files, const std::string& model) {
  const SavedModel saved(files, model);
  Scope scope;
  saved.CreateVariables(scope);
  saved.LoadInto(scope, SavedModel::Parts::kAll);
  return ImageOf(scope);
}

void LiveADay(Scope& scope, uint64_t seed) {
  Train(scope, RandomKeys(6, seed), seed);
  for (const char* name : {"embedding", "linear"}) {
    scope.Get(name).table().Erase(RandomKeys(2, seed - 1));
    EndDay(scope.Get(name).table());
  }
}

std::vector<Image> SaveDays(FileSystem& files, const std::string& model, SaveOptions options,
                            int days, uint64_t seed) {
  ModelWriter writer(files, model, options);
  Scope scope = EmptySample(2);
  std::vector<Image> images;
  for (uint64_t day = 0; day < static_cast<uint64_t>(days); ++day) {
    LiveADay(scope, seed + day);
    writer.Save({}, {.step = day}, scope);
    images.push_back(ImageOf(scope));
  }
  return images;
}

std::string PathOf(const std::string& model, uint64_t generation) {
  return checkpoint::ModelFolder(LocalFileSystem(), model).PathOf(generation);
}

std::string Kept(FileSystem& files, const std::string& model) {
  std::vector<std::string> kept;
  for (const GenerationInfo& one : ListGenerations(files, model)) {
    kept.push_back(StrCat(one.delta ? "delta " : "full ", one.number));
  }
  return Join(kept, ", ");
}

}  // namespace hedgerow::testing
