#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "framework/checkpoint/model_folder.h"
#include "framework/checkpoint/segment.h"
#include "framework/io/file_system.h"
#include "framework/run_state.h"
#include "framework/scope.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// A model on disk. It keeps its files open, so it stays whole if a writer replaces it. Damage is
// refused with the name of the file.
class SavedModel {
 public:
  enum class Parts : uint8_t {
    // For scoring. Skips waiting keys, and the variables and state that the scope lacks.
    kWeights,
    // For training on. State that the scope lacks is added to it, so a later save loses nothing.
    kAll,
  };

  // Checks the manifest, and the header and size of every file.
  SavedModel(FileSystem& files, std::string folder);

  const proto::Manifest& manifest() const { return manifest_; }
  RunState run() const { return {manifest_.seed(), manifest_.step()}; }

  // Checks every byte without loading any.
  void Verify() const;

  // Fills the scope's own parameters and empty tables by name, before any kernel is bound to them.
  // State that the model lacks keeps its initial value. Checks every byte, skipped ones too.
  // A variable that is missing or has another shape is refused before anything changes; after any
  // other failure, discard the scope.
  void LoadInto(Scope& scope, Parts parts) const;

 private:
  using Segments = std::vector<checkpoint::StoredSegment>;

  void OpenGeneration(const checkpoint::ModelFolder& folder, const checkpoint::Pointer& pointer);
  void RequireSameVariables(const Scope& scope, Parts parts) const;

  std::string path_;
  proto::Manifest manifest_;
  std::vector<std::unique_ptr<ReadableFile>> files_;
  // In the manifest's order.
  std::vector<Segments> parameter_segments_;
  std::vector<Segments> table_segments_;
};

}  // namespace hedgerow
