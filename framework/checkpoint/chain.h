#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framework/checkpoint/generation.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/model_folder.h"

namespace hedgerow::checkpoint {

// A full save and the deltas that follow it, with all their files open.
class Chain {
 public:
  // A chain with deltas may have at most this many files, since a reader holds them all open.
  static constexpr int64_t kMostFiles = 2000;

  Chain() = default;
  // Opens the chain that ends with the pointer's entry at `position`.
  Chain(const ModelFolder& folder, const Pointer& pointer, int64_t position);

  // Refuses a delta that does not follow the head, naming the parent that it expects. A full save
  // starts the chain anew.
  void Append(Generation generation);

  bool empty() const { return generations_.empty(); }
  std::span<const Generation> generations() const { return generations_; }
  const Generation& head() const { return generations_.back(); }
  // Whether `length` generations with this manifest's files would stay within kMostFiles.
  static bool HasRoom(int64_t length, const proto::Manifest& manifest) {
    return length == 1 || length * DataFileCount(manifest) <= kMostFiles;
  }

  std::vector<TableLayer> LayersOf(int table) const;
  // The bytes of the head's attachment at `position`, in the newest generation that holds them.
  const StoredSegment& AttachmentAt(int position) const;

 private:
  std::vector<Generation> generations_;
};

// Refuses a delta whose parent is not `previous`, which is null if nothing comes before it.
void RequireFollows(const Generation& generation, const Generation* previous);

// Checks every byte and every record of a chain, or of one delta.
void VerifyGenerations(std::span<const Generation> generations);

}  // namespace hedgerow::checkpoint
