#include "framework/checkpoint/model_writer.h"

#include <utility>

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"

namespace hedgerow {

ModelWriter::ModelWriter(FileSystem& files, std::string folder, SaveOptions options)
    : folder_(files, std::move(folder)), options_(options) {
  if (options.cluster->leads()) {
    // Read the pointer now, so that a damaged one is refused before any training.
    writer_
        .emplace(files, folder_.path(),
                 checkpoint::FolderOptions{options.keep, options.overwrite, options.readers})
        .CurrentPointer();
  }
  folder_.RequireSeenByAll(*options.cluster);
}

void ModelWriter::Restrict(const Readers& readers) {
  if (writer_) writer_->options().readers &= readers;
}

bool ModelWriter::IsHead(const checkpoint::Pointer& pointer, std::optional<uint64_t> id) const {
  try {
    return id && !pointer.kept.empty() && folder_.ManifestOf(pointer.kept.back()).id() == id;
  } catch (const InputError&) {
    return false;
  }
}

bool ModelWriter::HasHead(uint64_t id) {
  return options_.cluster->Broadcast(writer_ && IsHead(writer_->CurrentPointer(), id));
}

void ModelWriter::RequireRoomFor(const proto::Manifest& manifest) {
  if (!writer_) return;
  const checkpoint::Pointer pointer = writer_->CurrentPointer();
  if (IsHead(pointer, current_id_) || IsHead(pointer, source_id_) ||
      IsHead(pointer.OfDrafts(), current_id_))
    return;
  writer_->RequireRoomFor(manifest);
}

void ModelWriter::RememberKeep() {
  if (!writer_ || !options_.keep) return;
  const checkpoint::Pointer pointer = writer_->CurrentPointer();
  if (!pointer.kept.empty() && pointer.keep != options_.keep) writer_->Commit(pointer, {});
}

void ModelWriter::UndoUnfinished() {
  if (!writer_) return;
  const checkpoint::Pointer pointer = writer_->CurrentPointer();
  const int64_t last = writer_->LastFinished(pointer).value_or(pointer.head());
  if (last < pointer.head()) writer_->Undo(pointer.kept[last + 1].number);
}

bool ModelWriter::WouldSaveDelta(const Scope& scope) {
  return options_.cluster->Broadcast(
      writer_ && ParentForDelta(writer_->CurrentPointer(), scope, /*unfinished=*/false));
}

// The head's manifest, if a delta can follow it. Opening the whole chain for each save of a run
// would take quadratic time. So if this writer has added the head, a save in the middle of a run
// opens only that and the full save, which a clean-up of old files would take first.
std::optional<proto::Manifest> ModelWriter::ParentForDelta(const checkpoint::Pointer& pointer,
                                                           const Scope& scope,
                                                           bool unfinished) const {
  if (!parent_id_ || pointer.kept.empty()) return std::nullopt;
  const int64_t deltas = pointer.head() - pointer.BaseOf(pointer.head());
  if (deltas >= options_.deltas) return std::nullopt;
  proto::Manifest layout;
  checkpoint::DescribeVariables(scope, layout);
  try {
    const auto open = [&](const checkpoint::Pointer::Entry& entry) {
      return checkpoint::Generation(folder_.files(), folder_.PathOf(entry.number),
                                    entry.manifest_checksum)
          .manifest();
    };
    proto::Manifest head;
    if (unfinished && pointer.kept.back().number == last_added_) {
      open(pointer.kept[pointer.head() - deltas]);
      head = open(pointer.kept.back());
    } else {
      head = checkpoint::Chain(folder_, pointer, pointer.head()).head().manifest();
    }
    const bool follows = head.id() == parent_id_ && checkpoint::HaveSameLayout(head, layout) &&
                         checkpoint::Chain::HasRoom(deltas + 2, head);
    return follows ? std::optional(std::move(head)) : std::nullopt;
  } catch (const InputError&) {
    // A damaged chain cannot take a delta, so the next save is a full one.
    return std::nullopt;
  }
}

SaveResult ModelWriter::Save(proto::Manifest manifest, const RunState& run, Scope& scope,
                             SaveKind kind, const Attachments& attachments,
                             const checkpoint::RowCounts& unloaded) {
  manifest.set_seed(run.seed);
  manifest.set_step(run.step);
  if (run.latest_day) manifest.set_latest_day(*run.latest_day);
  manifest.clear_id();
  manifest.clear_parent();
  manifest.clear_export_order();
  manifest.clear_exported_from();
  if (const auto source = std::exchange(exported_from_, {})) manifest.set_exported_from(*source);

  const Contents contents{&scope, &attachments, &unloaded};
  Cluster& cluster = *options_.cluster;
  SaveResult result;
  cluster.Together([&] {
    if (writer_) {
      result = Commit(manifest, contents, kind);
    } else {
      WriteWithOthers("", false, contents, manifest);
    }
  });
  for (auto& [name, variable] : scope.variables()) {
    if (variable.kind() == VarKind::kTable) variable.table().MarkSaved();
  }
  current_id_ = parent_id_ = result.id = cluster.Broadcast(result.id);
  result.draft = cluster.Broadcast(result.draft);
  return result;
}

// Numbers an export, so that `apply` can tell older from newer. Steps cannot tell, since a newer
// export may have a lower step.
void ModelWriter::NumberExport(const checkpoint::Pointer& pointer, proto::Manifest& manifest) {
  const std::optional<proto::Manifest> held = writer_ ? writer_->StoredManifest() : std::nullopt;
  if (!held || !held->serving()) return;
  proto::ExportOrder& order = *manifest.mutable_export_order();
  order.set_first(held->has_export_order() ? held->export_order().first() : held->id());
  order.set_number(std::max(held->export_order().number(), pointer.last_number) + 1);
}

SaveResult ModelWriter::Commit(proto::Manifest& manifest, const Contents& contents, SaveKind kind) {
  RequireRoomFor(manifest);
  checkpoint::Pointer pointer = writer_->CurrentPointer();
  if (manifest.serving()) NumberExport(pointer, manifest);
  const bool unfinished = kind == SaveKind::kUnfinished;
  const bool draft = unfinished && !IsHead(pointer, current_id_) && writer_->LastFinished(pointer);
  const std::optional<proto::Manifest> parent =
      ParentForDelta(draft ? pointer.OfDrafts() : pointer, *contents.scope, unfinished);
  const bool delta = parent.has_value();
  Require(delta || contents.unloaded->empty(), folder_.path(), " can no longer take a delta");
  checkpoint::DescribeAttachments(*contents.attachments, parent ? &*parent : nullptr, manifest);
  if (kind == SaveKind::kFinished) pointer.drafts.clear();
  if (kind == SaveKind::kSameState && !delta && IsHead(pointer, current_id_))
    pointer.kept.pop_back();
  const auto write = [&](const std::string& path) {
    return WriteWithOthers(path, delta, contents, manifest);
  };
  const uint64_t number = last_added_ =
      writer_->Commit(pointer, {{delta, write, unfinished, draft}}, !draft).last_number;
  return {number,        delta, checkpoint::GenerationBytes(manifest), folder_.PathOf(number),
          manifest.id(), draft};
}

// All ranks use the leader's `path` and `delta`. Once it returns or throws, no rank is writing.
uint64_t ModelWriter::WriteWithOthers(const std::string& path, bool delta, const Contents& contents,
                                      proto::Manifest& manifest) const {
  Cluster& cluster = *options_.cluster;
  const std::string generation = cluster.BroadcastText(path);
  if (cluster.Broadcast(delta)) manifest.set_parent(parent_id_.value_or(0));
  uint64_t checksum = 0;
  cluster.Together([&] {
    checksum = checkpoint::WriteGeneration(folder_.files(), generation, *contents.scope, manifest,
                                           *contents.attachments, cluster, *contents.unloaded);
  });
  return checksum;
}

}  // namespace hedgerow
