#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "framework/checkpoint/folder_writer.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/io/file_system.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

struct SaveOptions {
  // This and the last two are as in FolderOptions.
  std::optional<int64_t> keep = std::nullopt;
  // Up to this many deltas follow a full save before the next full one.
  int64_t deltas = 0;
  // Of several ranks, each has a writer and makes the same calls. The leader locks and commits.
  Cluster* cluster = &Cluster::Alone();
  bool overwrite = false;
  Readers readers = {};
};

enum class SaveKind : uint8_t {
  kState,
  // The weights are the head's, so a full save replaces the head and does not follow it.
  kSameState,
  // A save in the middle of a run. If the folder holds a finished model that the run did not
  // resume, the save becomes a draft.
  kUnfinished,
  // The save at the end of a run. It removes any drafts.
  kFinished,
};

// With several ranks, only the leader gets every field. The others get `id` and `draft`.
struct SaveResult {
  uint64_t generation = 0;
  bool delta = false;
  int64_t bytes = 0;
  // The generation's folder.
  std::string path = {};
  uint64_t id = 0;
  // All ranks get this too.
  bool draft = false;
};

// The one writer of a model folder. Make it before training, so that a wrong path costs no work.
class ModelWriter {
 public:
  // Creates the folder and its parents, and locks it. Refuses a file, a folder that holds anything
  // but a model, a place that cannot be written, and a folder that has a writer. If nothing is
  // saved, the folders that it made go with it.
  ModelWriter(FileSystem& files, std::string folder, SaveOptions options = {});

  // Says that the scope was loaded whole from the state with this id. If that is this folder's
  // head, the next save may replace it, and may be a delta.
  void ContinueFrom(uint64_t id) { current_id_ = parent_id_ = id; }
  // Says that the next save is an export that holds exactly the rows of the state with this id.
  void NoteExportOf(std::optional<uint64_t> id) { exported_from_ = id; }
  // Says that the scope took its weights from the state with this id, so a save may replace that
  // state.
  void DeriveFrom(uint64_t id) { source_id_ = id; }
  // Limits who may read later saves to `readers`.
  void Restrict(const Readers& readers);

  // Makes the next save a full one.
  void StartAfresh() { parent_id_.reset(); }

  // Refuses as FolderWriter::RequireRoomFor does, unless the head is what the scope came from. Save
  // calls it; call it sooner to fail before any work.
  void RequireRoomFor(const proto::Manifest& manifest);
  // Whether the folder's head is the state with this id.
  bool HasHead(uint64_t id);
  // Makes the folder remember SaveOptions::keep, as a save would.
  void RememberKeep();
  // Goes back to the last finished state, if there is one.
  void UndoUnfinished();

  // Whether saving a scope with these variables would now write a delta.
  bool WouldSaveDelta(const Scope& scope);

  // Makes the folder's head the scope's own parameters and tables, with the rest of `manifest` and
  // an attachment for each join of its schema.
  // Whatever fails, and whenever the power does, the folder holds the old model or the new one.
  // Throws an Error for weights or state that are not finite.
  //
  // A delta holds what the tables have marked, and a save clears the marks. So with deltas allowed,
  // always pass the same scope, and let no other writer save it in between.
  //
  // If the scope has only some rows of its parent, `unloaded` counts the others. The save must then
  // be a delta.
  SaveResult Save(proto::Manifest manifest, const RunState& run, Scope& scope,
                  SaveKind kind = SaveKind::kState, const Attachments& attachments = {},
                  const checkpoint::RowCounts& unloaded = {});

 private:
  // What a save holds beside its manifest.
  struct Contents {
    const Scope* scope;
    const Attachments* attachments;
    const checkpoint::RowCounts* unloaded;
  };

  std::optional<proto::Manifest> ParentForDelta(const checkpoint::Pointer& pointer,
                                                const Scope& scope, bool unfinished) const;
  bool IsHead(const checkpoint::Pointer& pointer, std::optional<uint64_t> id) const;
  void NumberExport(const checkpoint::Pointer& pointer, proto::Manifest& manifest);
  SaveResult Commit(proto::Manifest& manifest, const Contents& contents, SaveKind kind);
  uint64_t WriteWithOthers(const std::string& path, bool delta, const Contents& contents,
                           proto::Manifest& manifest) const;

  checkpoint::ModelFolder folder_;
  // Only the leader has one.
  std::optional<checkpoint::FolderWriter> writer_;
  SaveOptions options_;
  // The id of the save since which the scope's tables have marked their changes.
  std::optional<uint64_t> parent_id_;
  // The id of the state that the scope was last loaded from or saved as, and the id given to
  // DeriveFrom.
  std::optional<uint64_t> current_id_;
  std::optional<uint64_t> source_id_;
  std::optional<uint64_t> exported_from_;
  // The last generation that this writer has added. Its chain was whole then.
  uint64_t last_added_ = 0;
};

}  // namespace hedgerow
