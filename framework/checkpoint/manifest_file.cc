#include "framework/checkpoint/manifest_file.h"

#include <algorithm>
#include <set>

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/model_folder.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/checkpoint/table_file.h"

namespace hedgerow::checkpoint {
namespace {

void CheckPlace(const proto::SavedTable& saved, const proto::Manifest& manifest) {
  for (const proto::SavedTable::Shard& shard : saved.shard()) {
    Require(shard.has_changes() == manifest.has_parent(), "the table ", Quoted{saved.name()},
            " mixes a delta with a full save");
  }
  if (!saved.has_part_of()) return;
  const auto whole = std::ranges::find(manifest.table(), saved.part_of(), &proto::SavedTable::name);
  Require(whole != manifest.table().end() && !whole->has_part_of() &&
              whole->shard_size() == saved.shard_size(),
          "the table ", Quoted{saved.name()}, " cannot be a part of ", Quoted{saved.part_of()});
}

void CheckEntries(const proto::Manifest& manifest) {
  Require(manifest.has_id(), "it has no id");
  std::set<std::string_view> names;
  const auto check = [&](const auto& saved) {
    WithContext(StrCat("variable ", Quoted{saved.name()}), [&] {
      Require(names.insert(saved.name()).second, "it is listed twice");
      CheckEntry(saved);
    });
  };
  for (const proto::SavedParameter& saved : manifest.parameter()) check(saved);
  for (const proto::SavedTable& saved : manifest.table()) check(saved);
  for (const proto::SavedTable& saved : manifest.table()) CheckPlace(saved, manifest);
  Require(manifest.attachment_size() == manifest.schema().join_size(),
          "its side tables are not those of its schema");
  Require(manifest.has_parent() ||
              std::ranges::none_of(manifest.attachment(), &proto::SavedAttachment::in_parent),
          "it leaves a side table to its parent, but has none");
}

}  // namespace

uint64_t WriteManifest(FileSystem& files, const std::string& path,
                       const proto::Manifest& manifest) {
  try {
    CheckEntries(manifest);
    const auto bytes = static_cast<int64_t>(manifest.ByteSizeLong());
    Require(bytes <= limits::kManifestBytes, "its manifest has ", bytes,
            " bytes, past the limit of ", limits::kManifestBytes);
  } catch (const InputError& error) {
    throw Error(StrCat("the model is not saved, because it could not be loaded: ", error.what()));
  }
  const std::string payload = manifest.SerializeAsString();
  WriteSealed(files, path, FileKind::kManifest, payload);
  return Checksum(payload);
}

proto::Manifest ReadManifest(FileSystem& files, const std::string& path,
                             std::optional<uint64_t> checksum) {
  const std::string payload = ReadSealed(files, path, FileKind::kManifest, limits::kManifestBytes);
  Require(!checksum || Checksum(payload) == checksum, path, ": this is not the manifest that ",
          kPointerName, " names; one of the two files is from another model");
  proto::Manifest manifest;
  if (!manifest.ParseFromString(payload)) RefuseDamaged(path, "it is not a manifest");
  // Ignoring a newer release's fields would silently run another model than the one saved.
  const size_t bytes = manifest.ByteSizeLong();
  manifest.DiscardUnknownFields();
  Require(manifest.ByteSizeLong() == bytes, path,
          ": the model uses features that this release does not know; use a newer Hedgerow");
  WithContext(path + ": the file is damaged", [&] { CheckEntries(manifest); });
  return manifest;
}

std::string IdText(uint64_t id) {
  std::string text;
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[id >> shift & 15];
  return text;
}

int64_t DaysOf(const proto::Manifest& manifest) {
  return manifest.has_days() ? manifest.days() : manifest.day_done_size();
}

std::optional<uint64_t> LineageOf(const proto::Manifest& manifest) {
  if (manifest.has_lineage()) return manifest.lineage();
  if (!manifest.day_done().empty()) return manifest.day_done(0);
  const auto first = std::ranges::find_if(manifest.log(), &proto::Log::has_start);
  if (first != manifest.log().end()) return first->start();
  const auto& parts = manifest.open_day().part();
  return parts.empty() ? std::nullopt : std::optional(parts[0].log().start());
}

std::vector<proto::Segment> OwnAttachments(const proto::Manifest& manifest) {
  std::vector<proto::Segment> segments;
  for (const proto::SavedAttachment& saved : manifest.attachment()) {
    if (!saved.in_parent()) segments.push_back(saved.segment());
  }
  return segments;
}

int64_t DataFileCount(const proto::Manifest& manifest) {
  int64_t files = OwnAttachments(manifest).empty() ? 1 : 2;
  for (const proto::SavedTable& saved : manifest.table()) files += saved.files();
  return files;
}

int64_t GenerationBytes(const proto::Manifest& manifest) {
  uint64_t bytes =
      kHeaderBytes * (DataFileCount(manifest) + 1) + manifest.ByteSizeLong() + sizeof(uint64_t);
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    for (const proto::Segment& segment : saved.segment()) bytes += segment.bytes();
  }
  for (const proto::SavedTable& saved : manifest.table()) {
    for (const proto::SavedTable::Shard& shard : saved.shard()) bytes += shard.segment().bytes();
  }
  for (const proto::Segment& segment : OwnAttachments(manifest)) bytes += segment.bytes();
  return static_cast<int64_t>(bytes);
}

bool HasAttachment(const proto::Manifest& manifest, int position, const proto::Segment& segment) {
  if (position >= manifest.attachment_size()) return false;
  const proto::Segment& held = manifest.attachment(position).segment();
  return held.bytes() == segment.bytes() && held.checksum() == segment.checksum();
}

bool HaveSameLayout(const proto::Manifest& a, const proto::Manifest& b) {
  const auto same_slice = [](const proto::StateSlice& x, const proto::StateSlice& y) {
    return x.name() == y.name() && x.extent() == y.extent();
  };
  const auto same_table = [&](const proto::SavedTable& x, const proto::SavedTable& y) {
    return x.name() == y.name() && x.width() == y.width() && x.shard_size() == y.shard_size() &&
           x.precision() == y.precision() && x.part_of() == y.part_of() &&
           std::ranges::equal(x.state(), y.state(), same_slice);
  };
  const auto name = &proto::SavedParameter::name;
  return std::ranges::equal(a.table(), b.table(), same_table) &&
         std::ranges::equal(a.parameter(), b.parameter(), {}, name, name);
}

}  // namespace hedgerow::checkpoint
