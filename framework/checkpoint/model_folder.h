#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/cluster/cluster.h"
#include "framework/io/file_system.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow::checkpoint {

inline constexpr std::string_view kPointerName = "hedgerow-current";
inline constexpr std::string_view kManifestName = "manifest";
inline constexpr std::string_view kParametersName = "parameters";
// A file of the manifest's table number `position`, which has one for each rank that saved it.
std::string TableFileName(int position, int file = 0);

// Says which generations are committed. Any other in the folder is the remains of something.
struct Pointer {
  struct Entry {
    uint64_t number = 0;
    uint64_t manifest_checksum = 0;
    // Its parent is the entry before it.
    bool delta = false;

    bool operator==(const Entry&) const = default;
  };

  // The highest that was ever committed, so that none is used again after a rollback.
  uint64_t last_number = 0;
  // In rising order of number. The first is a full save, and the last is the head.
  std::vector<Entry> kept = {};

  int64_t head() const { return std::ssize(kept) - 1; }
  std::optional<int64_t> PositionOf(uint64_t number) const;
  // The position of the full save that starts the chain of the entry at `position`.
  int64_t BaseOf(int64_t position) const;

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
  // For a reader, which has no lock: calls `read`, and again if it fails because a writer came by.
  void ReadStably(FunctionRef<void(const Pointer&)> read) const;
  // Renames a synced pointer into place. The caller makes that durable by syncing the folder.
  void SwitchPointer(const Pointer& pointer) const;
  // Throws unless a file can be made here. Like SwitchPointer, it needs the folder's lock.
  void ProbeWriting() const;
  // Refuses a path that leads the ranks to different folders. Their leader has the lock.
  void RequireSeenByAll(Cluster& cluster) const;

  // Whole or not, in no particular order.
  std::vector<uint64_t> Generations() const;
  // Removes what a save wrote there; with anything else inside, throws and leaves that.
  void RemoveGeneration(uint64_t generation) const;
  // A staged pointer stands beside a folder's first generations until they are committed. That
  // tells the remains of a first save from a model that has lost its pointer.
  void StageEmptyPointer() const;
  bool HasStagedPointer() const;
  // Removes what an interrupted SwitchPointer left, if anything.
  void RemoveStagedPointer() const;

  // The relative path of something that neither a save nor a file browser put here.
  std::optional<std::string> FindForeignEntry() const;

 private:
  FileSystem* files_;
  std::string path_;
};

}  // namespace hedgerow::checkpoint
