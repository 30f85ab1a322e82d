#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framework/checkpoint/generation.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/model_folder.h"

namespace hedgerow::checkpoint {

// A full save and the deltas that follow it, open.
class Chain {
 public:
  // The most files that deltas may bring a chain to, since a reader holds them all open.
  static constexpr int64_t kMostFiles = 2000;

  Chain() = default;
  // The state that the pointer's entry at `position` stands for.
  Chain(const ModelFolder& folder, const Pointer& pointer, int64_t position);

  // Refuses a delta that does not follow the head, naming the parent that it expects. A full save
  // starts the chain anew.
  void Append(Generation generation);

  bool empty() const { return generations_.empty(); }
  std::span<const Generation> generations() const { return generations_; }
  const Generation& head() const { return generations_.back(); }
  // Whether a chain of such generations may have that length.
  static bool HasRoom(int64_t length, const proto::Manifest& manifest) {
    return length == 1 || length * DataFileCount(manifest) <= kMostFiles;
  }

  std::vector<TableLayer> LayersOf(int table) const;

 private:
  std::vector<Generation> generations_;
};

// Refuses a delta whose parent is not `previous`, which is null if nothing comes before it.
void RequireFollows(const Generation& generation, const Generation* previous);

// Checks every byte and every record of a chain, or of one delta.
void VerifyGenerations(std::span<const Generation> generations);

}  // namespace hedgerow::checkpoint
