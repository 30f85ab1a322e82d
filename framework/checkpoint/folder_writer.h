#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "framework/checkpoint/model_folder.h"

namespace hedgerow::checkpoint {

// A generation that is yet to be written.
struct NewGeneration {
  bool delta = false;
  // Writes and syncs its files in a new folder, and returns the checksum of its manifest.
  std::function<uint64_t(const std::string& path)> write;
  // Whether it is saved in the middle of a run.
  bool unfinished = false;
  // Whether it joins the pointer's drafts, and so leaves the head as it is.
  bool draft = false;
};

// What the user allows a writer of a model's folder.
struct FolderOptions {
  // The newest this many states stay restorable, and the folder remembers the number. By default it
  // is the folder's, or else 2.
  std::optional<int64_t> keep = std::nullopt;
  // Allows replacing whatever model the folder holds.
  bool overwrite = false;
  // Who may read the data that the new states come from. A new save is no more readable than that
  // data, or than the current head.
  Readers readers = {};
};

// The lock on a model's folder, and the one way to change what it holds.
class FolderWriter {
 public:
  // Creates the folder and its parents, and locks it. Refuses a file, a folder that holds anything
  // but a model, a place that cannot be written, and a folder that has a writer.
  FolderWriter(FileSystem& files, std::string path, FolderOptions options = {});
  // If nothing was committed, removes the folders that this writer made.
  ~FolderWriter();
  FolderWriter(const FolderWriter&) = delete;
  FolderWriter& operator=(const FolderWriter&) = delete;

  const ModelFolder& folder() const { return folder_; }

  FolderOptions& options() { return options_; }

  // Reads the pointer, which is empty in a new folder. A damaged pointer counts as empty too, but
  // is refused if the earlier states are `needed` or the user has asked to keep some.
  Pointer CurrentPointer(bool needed = false);

  // The manifest of the head or, if that is damaged, the newest that can be read.
  std::optional<proto::Manifest> StoredManifest();
  // Refuses a save that would replace a serving export with a full model or the reverse, or replace
  // a `daily` model with another model. The option `overwrite` allows all of these.
  void RequireRoomFor(const proto::Manifest& incoming);

  // The position of the newest kept state that was not saved in the middle of a run.
  std::optional<int64_t> LastFinished(const Pointer& pointer, int64_t most_days = INT64_MAX);

  // Writes the `added` generations, appends them to `pointer`, and makes that the folder's pointer.
  // With `drops`, it also removes the states that need not be kept. The last finished state before
  // the new ones counts among those kept, and stays while they are unfinished even if `keep` is 1.
  // After any failure or power cut, the folder holds either the old states or the new ones.
  Pointer Commit(Pointer pointer, const std::vector<NewGeneration>& added, bool drops = true);

  // Removes a generation and the later ones of its list. It is atomic, and works on a full disk.
  void Undo(uint64_t generation);

 private:
  void CreateAndLock();
  void RemoveUncommitted();
  void MakeFolders(const std::string& path);
  void RemoveMadeFolders() noexcept;
  std::optional<int64_t> DayBefore(const Pointer& pointer);
  Readers ReadersOfNext() const;
  void RemoveUnlisted(const Pointer& pointer) noexcept;
  void CleanUpFailedCommit(const std::vector<uint64_t>& generations) noexcept;

  ModelFolder folder_;
  FolderOptions options_;
  // The unfinished generations that this writer has read or added. The manifests of the latter may
  // not show it, since a run on a stream saves no position.
  std::set<uint64_t> unfinished_;
  std::unique_ptr<FolderLock> lock_;
  // The folders that this writer has made and that hold no model yet, outermost first.
  std::vector<std::string> made_folders_;
};

bool AreOfOneDailyModel(const proto::Manifest& a, const proto::Manifest& b);

// Who may read the model's head. `path` is the folder of a model or of one generation.
Readers ReadersOfModel(FileSystem& files, const std::string& path);

}  // namespace hedgerow::checkpoint
