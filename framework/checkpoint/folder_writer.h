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
  // It is saved in the middle of a run.
  bool unfinished = false;
  // It joins the pointer's drafts, and leaves the head as it is.
  bool draft = false;
};

// What the user allows a writer of a model's folder.
struct FolderOptions {
  // The newest this many states stay restorable, and the folder remembers the number. By default it
  // is the folder's, or else 2.
  std::optional<int64_t> keep = std::nullopt;
  // Whatever model the folder holds may be replaced.
  bool overwrite = false;
  // Of what the new states are made from. They are no more readable than that, or than the head.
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

  // The pointer, which lists nothing in a new folder. A damaged one is refused if the earlier
  // states are `needed` or the user has asked to keep some, and otherwise lists nothing either.
  Pointer History(bool needed = false);

  // The manifest of the head or, if that is damaged, the newest that can be read.
  std::optional<proto::Manifest> Occupant();
  // Refuses to let another model replace an export or a model of `daily`, or an export a model.
  void RequireRoomFor(const proto::Manifest& incoming);

  // The position of the newest kept state that was not saved in the middle of a run.
  std::optional<int64_t> LastFinished(const Pointer& pointer, int64_t most_days = INT64_MAX) const;

  // Adds generations to `pointer`, `drops` those that need not be kept, and makes the result the
  // folder's. The last finished state before them stays among those kept, and while they are
  // unfinished it stays even if only one is. Whatever fails, and whenever the power does, the
  // folder holds the old states or the new ones.
  Pointer Commit(Pointer pointer, const std::vector<NewGeneration>& added, bool drops = true);

  // Removes a generation and the later ones of its list, as atomically, and also on a full disk.
  void Undo(uint64_t generation);

 private:
  void Claim();
  void RemoveUncommitted();
  void MakeFolders(const std::string& path);
  void RemoveMadeFolders() noexcept;
  std::optional<int64_t> DayBefore(const Pointer& pointer) const;
  Readers ReadersOfNext() const;
  void Tidy(const Pointer& pointer) noexcept;
  void Abandon(const std::vector<uint64_t>& generations) noexcept;

  ModelFolder folder_;
  FolderOptions options_;
  // Those that this writer has added. A run on a stream has no position to tell them by.
  std::set<uint64_t> unfinished_;
  std::unique_ptr<FolderLock> lock_;
  // Those that hold no saved model yet, outermost first.
  std::vector<std::string> made_folders_;
};

bool AreOfOneDailyModel(const proto::Manifest& a, const proto::Manifest& b);

// Who may read the head of a model's folder, or one generation's.
Readers ReadersOfModel(FileSystem& files, const std::string& path);

}  // namespace hedgerow::checkpoint
