#include "framework/checkpoint/erase_keys.h"

#include <algorithm>
#include <set>

#include "framework/base/error.h"
#include "framework/checkpoint/chain.h"
#include "framework/checkpoint/records.h"

namespace hedgerow {
namespace checkpoint {
namespace {

// The plan for rewriting one generation without the keys.
struct Rewrite {
  Pointer::Entry entry;
  // It has the new counts of keys. Its segments are the old ones until Write replaces them.
  proto::Manifest manifest;
  // The keys that each table loses. Tables that lose none are left out.
  std::map<std::string, Removal> lost = {};
  bool has_new_attachment = false;

  bool changes() const { return !lost.empty() || has_new_attachment; }
};

class KeyEraser {
 public:
  KeyEraser(const ModelFolder& folder, std::vector<uint64_t> keys, std::string table,
            AttachmentEdit edit)
      : folder_(&folder), keys_(std::move(keys)), table_(std::move(table)), edit_(std::move(edit)) {
    std::ranges::sort(keys_);
  }

  // `entries` are the pointer's kept generations, or its drafts.
  std::vector<Rewrite> Plan(const std::vector<Pointer::Entry>& entries) const {
    std::vector<Rewrite> rewrites;
    std::map<std::string, Held> held;
    for (const Pointer::Entry& entry : entries) {
      const Generation generation = Open(entry);
      if (!entry.delta) held.clear();
      Rewrite& rewrite = rewrites.emplace_back(Rewrite{entry, generation.manifest()});
      for (int i = 0; i < rewrite.manifest.table_size(); ++i) {
        proto::SavedTable& saved = *rewrite.manifest.mutable_table(i);
        if (!IsChosen(saved)) continue;
        const Removal lost = Recount(generation.layer(i), held[saved.name()], saved);
        if (lost.rows + lost.waiting > 0) rewrite.lost[saved.name()] = lost;
      }
      const Attachments edited = EditedAttachments(generation);
      for (int i = 0; i < std::ssize(edited); ++i) {
        proto::Segment& segment = *rewrite.manifest.mutable_attachment(i)->mutable_segment();
        const uint64_t old_checksum = segment.checksum();
        if (edited[i]) {
          segment.set_bytes(edited[i]->bytes().size());
          segment.set_checksum(edited[i]->checksum());
        } else {
          const bool has_parent =
              rewrites.size() > 1 && i < rewrites.end()[-2].manifest.attachment_size();
          if (!has_parent) RefuseDamaged(generation.path(), "its parent lacks its side table");
          segment = rewrites.end()[-2].manifest.attachment(i).segment();
        }
        rewrite.has_new_attachment |= segment.checksum() != old_checksum;
      }
    }
    return rewrites;
  }

  // Completes the manifest, and returns its checksum.
  uint64_t Write(Rewrite& rewrite, bool new_id, const std::string& path) const {
    FileSystem& files = folder_->files();
    const Generation generation = Open(rewrite.entry);
    proto::Manifest& manifest = rewrite.manifest;
    generation.CopyParametersTo(files, path);
    SaveAttachments(files, path, EditedAttachments(generation), manifest);
    for (int i = 0; i < manifest.table_size(); ++i) {
      WriteTable(generation.layer(i), i, path, *manifest.mutable_table(i));
    }
    if (rewrite.changes() && manifest.has_last_export()) {
      manifest.mutable_last_export()->clear_id();
    }
    if (rewrite.changes()) manifest.clear_exported_from();
    if (new_id) {
      manifest.clear_id();
      manifest.set_id(Checksum(manifest.SerializeAsString()));
    }
    return WriteManifest(files, JoinPath(path, kManifestName), manifest);
  }

 private:
  // Maps each key to erase that the chain holds so far to whether it has a row.
  using Held = std::map<uint64_t, bool>;

  Generation Open(const Pointer::Entry& entry) const {
    return {folder_->files(), folder_->PathOf(entry.number), entry.manifest_checksum};
  }

  // Those that are in the parent are null.
  Attachments EditedAttachments(const Generation& generation) const {
    Attachments attachments;
    auto segment = generation.attachment_segments().begin();
    for (const proto::SavedAttachment& saved : generation.manifest().attachment())
      attachments.push_back(saved.in_parent() ? nullptr : LoadAttachment(*segment++));
    if (edit_) edit_(generation.manifest().schema(), attachments);
    return attachments;
  }

  bool IsChosen(const proto::SavedTable& saved) const {
    return table_.empty() || saved.name() == table_ || saved.part_of() == table_;
  }

  Removal Recount(const TableLayer& layer, Held& held, proto::SavedTable& saved) const {
    const auto shard_of = [&](uint64_t key) {
      return static_cast<int>(math::ShardOf(key, saved.shard_size()));
    };
    std::set<int> shards;
    for (const uint64_t key : keys_) shards.insert(shard_of(key));
    for (const int shard : shards) {
      ForEachRecord(layer, shard, [&](RecordList list, uint64_t key, std::string_view /*record*/) {
        if (!std::ranges::binary_search(keys_, key)) return;
        held.erase(key);
        if (list == RecordList::kErased) return;
        held[key] = list == RecordList::kRows;
        if (!saved.shard(shard).has_changes()) return;
        Subtract(held[key], *saved.mutable_shard(shard)->mutable_changes());
      });
    }
    Removal lost;
    for (const auto& [key, has_row] : held) {
      Subtract(has_row, *saved.mutable_shard(shard_of(key)));
      ++(has_row ? lost.rows : lost.waiting);
    }
    return lost;
  }

  template <typename Counts>
  static void Subtract(bool row, Counts& counts) {
    if (row) {
      counts.set_rows(counts.rows() - 1);
    } else {
      counts.set_waiting(counts.waiting() - 1);
    }
  }

  // A delta keeps its list of erased keys, because copies of the model still need to erase them.
  void WriteTable(const TableLayer& layer, int position, const std::string& path,
                  proto::SavedTable& saved) const {
    const bool chosen = IsChosen(saved);
    const int shards_in_file = saved.shard_size() / saved.files();
    for (int number = 0; number < saved.files(); ++number) {
      const std::unique_ptr<WritableFile> file = CreateWithHeader(
          folder_->files(), JoinPath(path, TableFileName(position, number)), FileKind::kTable);
      int64_t offset = kHeaderBytes;
      for (int shard = number * shards_in_file; shard < (number + 1) * shards_in_file; ++shard) {
        SegmentWriter writer(*file, offset);
        std::string piece;
        ForEachRecord(layer, shard, [&](RecordList list, uint64_t key, std::string_view record) {
          if (chosen && list != RecordList::kErased && std::ranges::binary_search(keys_, key))
            return;
          piece += record;
          if (std::ssize(piece) < kPieceBytes) return;
          writer.Write(piece);
          piece.clear();
        });
        writer.Write(piece);
        *saved.mutable_shard(shard)->mutable_segment() = writer.Finish();
        offset += static_cast<int64_t>(saved.shard(shard).segment().bytes());
      }
      file->Sync();
    }
  }

  const ModelFolder* folder_;
  std::vector<uint64_t> keys_;
  std::string table_;
  AttachmentEdit edit_;
};

// Replaces the first entry that changes, and all after it, with new generations in `added`. The
// later ones are rewritten too, because the numbers of generations must rise.
void Replace(const KeyEraser& eraser, std::vector<Rewrite>& rewrites, bool drafts,
             std::vector<Pointer::Entry>& entries, std::vector<NewGeneration>& added) {
  entries.resize(std::ranges::find_if(rewrites, &Rewrite::changes) - rewrites.begin());
  for (size_t i = entries.size(); i < rewrites.size(); ++i) {
    // A new id makes copies of the model that still hold the keys refuse later deltas. It is not
    // needed if the next delta erases the keys from those copies too.
    const bool mended_next =
        i + 1 < rewrites.size() && rewrites[i + 1].entry.delta && !rewrites[i + 1].changes();
    const bool new_id = rewrites[i].changes() && !mended_next;
    const auto write = [&eraser, &rewrites, i, new_id](const std::string& path) {
      if (rewrites[i].entry.delta) rewrites[i].manifest.set_parent(rewrites[i - 1].manifest.id());
      return eraser.Write(rewrites[i], new_id, path);
    };
    added.push_back({.delta = rewrites[i].entry.delta, .write = write, .draft = drafts});
  }
}

}  // namespace
}  // namespace checkpoint

std::map<std::string, Removal> EraseKeysEverywhere(FileSystem& files, const std::string& model,
                                                   std::vector<uint64_t> keys,
                                                   const std::string& table,
                                                   checkpoint::FolderOptions options,
                                                   const AttachmentEdit& edit) {
  checkpoint::ModelFolder(files, model).RequireModel();
  checkpoint::FolderWriter writer(files, model, options);
  checkpoint::Pointer pointer = writer.CurrentPointer(true);
  const checkpoint::KeyEraser eraser(writer.folder(), std::move(keys), table, edit);
  std::vector<checkpoint::Rewrite> kept = eraser.Plan(pointer.kept);
  std::vector<checkpoint::Rewrite> drafts = eraser.Plan(pointer.drafts);
  std::vector<checkpoint::NewGeneration> added;
  checkpoint::Replace(eraser, kept, false, pointer.kept, added);
  checkpoint::Replace(eraser, drafts, true, pointer.drafts, added);
  if (!added.empty() || options.keep) writer.Commit(pointer, added, options.keep.has_value());
  return kept.back().lost;
}

}  // namespace hedgerow
