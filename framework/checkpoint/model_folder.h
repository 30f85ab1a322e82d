#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/cluster/cluster.h"
#include "framework/io/file_system.h"
#include "kernels/cpu/function_ref.h"
#include "proto/manifest.pb.h"

namespace hedgerow::checkpoint {

inline constexpr std::string_view kPointerName = "hedgerow-current";
// The file in which `daily` caches what it found in each log. The model does not depend on it.
inline constexpr std::string_view kStampsName = "hedgerow.stamps";
inline constexpr std::string_view kStagedStampsName = "hedgerow.stamps.new";
inline constexpr std::string_view kManifestName = "manifest";
inline constexpr std::string_view kParametersName = "parameters";
inline constexpr std::string_view kAttachmentsName = "side-tables";
// The name of a file of the table at `position` in the manifest. A table has one file for each rank
// that saved it.
std::string TableFileName(int position, int file = 0);

// The list of a folder's committed generations. Any other generation in the folder is left over
// from a failed save or an unfinished clean-up.
struct Pointer {
  struct Entry {
    uint64_t number = 0;
    uint64_t manifest_checksum = 0;
    // Its parent is the entry before it.
    bool delta = false;

    bool operator==(const Entry&) const = default;
  };

  // The highest number ever committed, so that no number is used again after a rollback.
  uint64_t last_number = 0;
  // In rising order of number. The first is a full save, and the last is the head.
  std::vector<Entry> kept = {};
  // One chain of another run, which becomes the head only once that run has finished.
  std::vector<Entry> drafts = {};
  // How many states the user has asked for, or 0.
  int64_t keep = 0;

  int64_t head() const { return std::ssize(kept) - 1; }
  std::optional<int64_t> PositionOf(uint64_t number) const;
  // The position of the full save that starts the chain of the entry at `position`.
  int64_t BaseOf(int64_t position) const;
  // A pointer that keeps only the drafts.
  Pointer OfDrafts() const { return {last_number, drafts}; }
  // Whether the generation is kept or is a draft.
  bool Lists(uint64_t number) const { return PositionOf(number) || OfDrafts().PositionOf(number); }

  bool operator==(const Pointer&) const = default;
};

// The names in a model's folder. Each save is a generation, a numbered folder that never changes
// once the pointer names it.
class ModelFolder {
 public:
  // Refuses an empty path.
  ModelFolder(FileSystem& files, std::string path);

  FileSystem& files() const { return *files_; }
  const std::string& path() const { return path_; }
  std::string PathOf(uint64_t generation) const;

  bool HasPointer() const;
  // Whether this is itself the folder of one generation.
  bool IsGeneration() const;
  // Refuses a path that has no pointer, saying what it is instead.
  void RequireModel() const;
  Pointer ReadPointer() const;
  proto::Manifest ManifestOf(const Pointer::Entry& entry) const;
  // Calls `read` with the pointer, and retries if it fails because a writer changed the folder
  // meanwhile. Readers use this in place of a lock.
  void ReadStably(FunctionRef<void(const Pointer&)> read) const;
  // Renames a synced pointer into place. The caller makes that durable by syncing the folder.
  void SwitchPointer(const Pointer& pointer, const Readers& readers = {}) const;
  // Creates an empty marker file that hides a generation, and the later ones of its list, from
  // ReadPointer. It needs no room on the disk. The caller syncs the folder.
  void MarkUndone(uint64_t generation) const;
  // Call it once the pointer itself lacks those generations.
  void RemoveUndoMarks() const;
  // Throws unless a file can be made here. Like SwitchPointer, it needs the folder's lock.
  void ProbeWriting() const;
  // Refuses the path unless all ranks see the same folder there. The leader must hold the lock.
  void RequireSeenByAll(Cluster& cluster) const;

  // The numbers of all generations on disk, complete or not, in no particular order.
  std::vector<uint64_t> Generations() const;
  // Removes a generation's files and folder. If the folder holds any other file, this leaves that
  // and throws.
  void RemoveGeneration(uint64_t generation) const;
  // Creates the staged pointer, empty, before a folder's first save. Its presence tells a failed
  // first save from a model that has lost its pointer.
  void StageEmptyPointer() const;
  bool HasStagedPointer() const;
  // Removes what an interrupted SwitchPointer left, if anything.
  void RemoveStagedPointer() const;

  // The relative path of something that neither a save nor a file browser put here.
  std::optional<std::string> FindForeignEntry() const;

 private:
  std::vector<uint64_t> UndoMarks() const;
  std::string UndoMarkOf(uint64_t generation) const;

  FileSystem* files_;
  std::string path_;
};

}  // namespace hedgerow::checkpoint
