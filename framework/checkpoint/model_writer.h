#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "framework/checkpoint/folder_writer.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/io/file_system.h"
#include "framework/run_state.h"
#include "framework/scope.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

struct SaveOptions {
  // The newest this many states stay restorable. Older generations go, unless those need them.
  int64_t keep = 1;
  // Up to this many deltas follow a full save before the next full one.
  int64_t deltas = 0;
  // Of several ranks, each has a writer and makes the same calls. The leader locks and commits.
  Cluster* cluster = &Cluster::Alone();
};

// Of several ranks, all but the leader get only the id.
struct SaveResult {
  uint64_t generation = 0;
  bool delta = false;
  int64_t bytes = 0;
  // The generation's folder.
  std::string path = {};
  uint64_t id = 0;
};

// The one writer of a model folder. Make it before training, so that a wrong path costs no work.
class ModelWriter {
 public:
  // Creates the folder and its parents, and locks it. Refuses a file, a folder that holds anything
  // but a model, a place that cannot be written, and a folder that has a writer. If nothing is
  // saved, the folders that it made go with it.
  ModelWriter(FileSystem& files, std::string folder, SaveOptions options = {});

  // Says that the scope was loaded whole from `saved`. If that is this folder's head, the next save
  // may be a delta.
  void ContinueFrom(const SavedModel& saved) { parent_ = saved.manifest().id(); }

  // Makes the next save a full one.
  void StartAfresh() { parent_.reset(); }

  // Save calls it for a serving export; call it sooner to fail before any work.
  void RequireRoomForExport();

  // Whether saving a scope with these variables would now write a delta.
  bool WouldSaveDelta(const Scope& scope);

  // Makes the folder's head the scope's own parameters and tables, with the rest of `manifest`.
  // Whatever fails, and whenever the power does, the folder holds the old model or the new one.
  // Throws an Error for weights or state that are not finite.
  //
  // A delta holds what the tables have marked, and a save clears the marks. So with deltas allowed,
  // always pass the same scope, and let no other writer save it in between.
  SaveResult Save(proto::Manifest manifest, const RunState& run, Scope& scope);

 private:
  bool CanSaveDelta(const checkpoint::Pointer& pointer, const Scope& scope) const;
  SaveResult Commit(proto::Manifest& manifest, const Scope& scope);
  uint64_t WriteWithOthers(const std::string& path, bool delta, const Scope& scope,
                           proto::Manifest& manifest) const;

  checkpoint::ModelFolder folder_;
  // Only the leader has one.
  std::optional<checkpoint::FolderWriter> writer_;
  SaveOptions options_;
  // The id of the save since which the scope's tables have marked their changes.
  std::optional<uint64_t> parent_;
};

}  // namespace hedgerow
