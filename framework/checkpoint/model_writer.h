#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/checkpoint/model_folder.h"
#include "framework/io/file_system.h"
#include "framework/run_state.h"
#include "framework/scope.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// The one writer of a model folder. Make it before training, so that a wrong path costs no work.
class ModelWriter {
 public:
  // Creates the folder and its parents, and locks it. Refuses a file, a folder that holds anything
  // but a model, a place that cannot be written, and a folder that has a writer.
  ModelWriter(FileSystem& files, std::string folder);
  // If nothing was saved, removes the folders that this writer made.
  ~ModelWriter();
  ModelWriter(const ModelWriter&) = delete;
  ModelWriter& operator=(const ModelWriter&) = delete;

  // Replaces the folder's model with the scope's own parameters and tables, and with the program
  // and the schema of `manifest`. Whatever fails, and whenever the power does, the folder holds the
  // old model or the new one. Throws an Error for weights or state that are not finite.
  void Save(proto::Manifest manifest, const RunState& run, const Scope& scope);

 private:
  void Claim();
  void MakeFolders(const std::string& path);
  void RemoveMadeFolders() noexcept;
  // Returns the checksum of the manifest.
  uint64_t WriteGeneration(uint64_t generation, proto::Manifest& manifest, const Scope& scope);
  void Abandon(uint64_t generation) noexcept;

  checkpoint::ModelFolder folder_;
  std::unique_ptr<FolderLock> lock_;
  // Those that hold no saved model yet, outermost first.
  std::vector<std::string> made_folders_;
};

}  // namespace hedgerow
