#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/file_system.h"

namespace hedgerow::checkpoint {

inline constexpr std::string_view kPointerName = "hedgerow-current";
inline constexpr std::string_view kManifestName = "manifest";
inline constexpr std::string_view kParametersName = "parameters";
// The file of the manifest's table number `position`.
std::string TableFileName(int position);

// Says which generation is the model.
struct Pointer {
  uint64_t generation = 0;
  uint64_t manifest_checksum = 0;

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
  std::string PathOf(uint64_t generation, std::string_view file) const;

  bool HasPointer() const;
  Pointer ReadPointer() const;
  // Renames a synced pointer into place. The caller makes that durable by syncing the folder.
  void SwitchPointer(const Pointer& pointer) const;
  // Throws unless a file can be made here. Like SwitchPointer, it needs the folder's lock.
  void ProbeWriting() const;

  // Whole or not, in no particular order.
  std::vector<uint64_t> Generations() const;
  // Removes what a save wrote there; with anything else inside, throws and leaves that.
  void RemoveGeneration(uint64_t generation) const;
  // Removes what an interrupted SwitchPointer left, if anything.
  void RemoveStagedPointer() const;

  // The relative path of something that neither a save nor a file browser put here.
  std::optional<std::string> FindForeignEntry() const;

 private:
  FileSystem* files_;
  std::string path_;
};

}  // namespace hedgerow::checkpoint
