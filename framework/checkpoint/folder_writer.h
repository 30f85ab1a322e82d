#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "framework/checkpoint/model_folder.h"

namespace hedgerow::checkpoint {

// A generation that is yet to be written.
struct NewGeneration {
  bool delta = false;
  // Writes and syncs its files in a new folder, and returns the checksum of its manifest.
  std::function<uint64_t(const std::string& path)> write;
};

// The lock on a model's folder, and the one way to change what it holds.
class FolderWriter {
 public:
  // Creates the folder and its parents, and locks it. Refuses a file, a folder that holds anything
  // but a model, a place that cannot be written, and a folder that has a writer.
  FolderWriter(FileSystem& files, std::string path);
  // If nothing was committed, removes the folders that this writer made.
  ~FolderWriter();
  FolderWriter(const FolderWriter&) = delete;
  FolderWriter& operator=(const FolderWriter&) = delete;

  const ModelFolder& folder() const { return folder_; }

  // The pointer, which lists nothing in a new folder. A damaged one is refused if the earlier
  // states are `needed`, and otherwise lists nothing either.
  Pointer History(bool needed);

  // Adds generations to `pointer`, drops those that the newest `keep` states do not need, and makes
  // the result the folder's. Whatever fails, and whenever the power does, the folder holds the old
  // states or the new ones.
  Pointer Commit(Pointer pointer, const std::vector<NewGeneration>& added, int64_t keep);

  // Refuses to let a serving export replace a model that has its training state.
  void RequireRoomForExport();

 private:
  void Claim();
  void RemoveUncommitted();
  void MakeFolders(const std::string& path);
  void RemoveMadeFolders() noexcept;
  void Abandon(const std::vector<uint64_t>& generations) noexcept;

  ModelFolder folder_;
  std::unique_ptr<FolderLock> lock_;
  // Those that hold no saved model yet, outermost first.
  std::vector<std::string> made_folders_;
};

}  // namespace hedgerow::checkpoint
