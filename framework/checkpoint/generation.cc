#include "framework/checkpoint/generation.h"

#include <algorithm>

#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/model_folder.h"
#include "framework/checkpoint/parameter_file.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

void CopySegment(const StoredSegment& segment, WritableFile& file) {
  SegmentReader reader(segment);
  std::vector<char> piece;
  for (int64_t done = 0; done < segment.bytes; done += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, segment.bytes - done));
    reader.Read(piece);
    file.WriteAt(segment.offset + done, {piece.data(), piece.size()});
  }
  reader.Finish();
}

// The name of the scope's table that has `part` among its parts, or null.
const std::string* NameOfWhole(const Scope& scope, const Table& part) {
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.kind() != VarKind::kTable) continue;
    if (std::ranges::contains(variable.table().parts(), &part)) return &name;
  }
  return nullptr;
}

}  // namespace

Generation::Generation(FileSystem& files, std::string path,
                       std::optional<uint64_t> manifest_checksum)
    : files_(&files),
      path_(std::move(path)),
      manifest_(ReadManifest(files, JoinPath(path_, kManifestName), manifest_checksum)) {
  std::vector<proto::Segment> listed;
  const auto open = [&](const std::string& name, FileKind kind) {
    std::unique_ptr<ReadableFile> file = OpenWithHeader(files, JoinPath(path_, name), kind);
    std::vector<StoredSegment> segments = LocateSegments(*file, listed);
    data_.push_back({name, kind, std::move(file), std::move(segments)});
    listed.clear();
  };
  for (const proto::SavedParameter& saved : manifest_.parameter()) {
    parameter_starts_.push_back(listed.size());
    listed.append_range(saved.segment());
  }
  open(std::string(kParametersName), FileKind::kParameters);
  for (int i = 0; i < manifest_.table_size(); ++i) {
    const proto::SavedTable& table = manifest_.table(i);
    std::vector<StoredSegment>& all = table_segments_.emplace_back();
    for (const auto& shard : table.shard()) {
      listed.push_back(shard.segment());
      if (std::ssize(listed) < table.shard_size() / table.files()) continue;
      open(TableFileName(i, static_cast<int>(all.size() / listed.size())), FileKind::kTable);
      all.append_range(data_.back().segments);
    }
  }
  listed = OwnAttachments(manifest_);
  if (!listed.empty()) open(std::string(kAttachmentsName), FileKind::kAttachments);
}

std::span<const StoredSegment> Generation::attachment_segments() const {
  if (data_.back().kind != FileKind::kAttachments) return {};
  return data_.back().segments;
}

std::span<const StoredSegment> Generation::parameter_segments(int parameter) const {
  return std::span(data_.front().segments)
      .subspan(parameter_starts_[parameter], manifest_.parameter(parameter).segment_size());
}

void Generation::VerifyChecksums() const {
  for (const DataFile& data : data_) VerifySegments(data.segments);
}

bool Generation::IsRewritten() const {
  const auto modified = [&](std::string_view name) {
    return files_->Stat(JoinPath(path_, name)).stamp.modified;
  };
  const int64_t saved = modified(kManifestName);
  return std::ranges::any_of(data_,
                             [&](const DataFile& data) { return modified(data.name) > saved; });
}

void Generation::CopyFile(const DataFile& data, FileSystem& files, const std::string& path) {
  const std::unique_ptr<WritableFile> copy =
      CreateWithHeader(files, JoinPath(path, data.name), data.kind);
  cpu::ParallelFor(std::ssize(data.segments),
                   [&](int64_t i) { CopySegment(data.segments[i], *copy); });
  copy->Sync();
}

uint64_t Generation::CopyTo(FileSystem& files, const std::string& path) const {
  for (const DataFile& data : data_) CopyFile(data, files, path);
  return WriteManifest(files, JoinPath(path, kManifestName), manifest_);
}

std::shared_ptr<const Attachment> LoadAttachment(const StoredSegment& segment) {
  std::string bytes(segment.bytes, '\0');
  SegmentReader reader(segment);
  reader.Read(bytes);
  reader.Finish();
  return std::make_shared<Attachment>(std::move(bytes));
}

void SaveAttachments(FileSystem& files, const std::string& path, const Attachments& attachments,
                     const proto::Manifest& manifest) {
  if (OwnAttachments(manifest).empty()) return;
  const std::unique_ptr<WritableFile> file =
      CreateWithHeader(files, JoinPath(path, kAttachmentsName), FileKind::kAttachments);
  int64_t offset = kHeaderBytes;
  for (int i = 0; i < manifest.attachment_size(); ++i) {
    if (manifest.attachment(i).in_parent()) continue;
    file->WriteAt(offset, attachments.at(i)->bytes());
    offset += std::ssize(attachments[i]->bytes());
  }
  file->Sync();
}

void DescribeAttachments(const Attachments& attachments, const proto::Manifest* parent,
                         proto::Manifest& manifest) {
  manifest.clear_attachment();
  for (int i = 0; i < std::ssize(attachments); ++i) {
    proto::SavedAttachment& saved = *manifest.add_attachment();
    saved.mutable_segment()->set_bytes(attachments[i]->bytes().size());
    saved.mutable_segment()->set_checksum(attachments[i]->checksum());
    if (parent != nullptr && HasAttachment(*parent, i, saved.segment())) saved.set_in_parent(true);
  }
}

void DescribeVariables(const Scope& scope, proto::Manifest& manifest) {
  manifest.clear_parameter();
  manifest.clear_table();
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.is_parameter()) manifest.add_parameter()->set_name(name);
    if (variable.kind() != VarKind::kTable) continue;
    proto::SavedTable& saved = *manifest.add_table();
    saved = DescribeTable(name, variable.table());
    if (const std::string* whole = NameOfWhole(scope, variable.table())) saved.set_part_of(*whole);
  }
}

uint64_t WriteGeneration(FileSystem& files, const std::string& path, const Scope& scope,
                         proto::Manifest& manifest, const Attachments& attachments,
                         Cluster& cluster, const RowCounts& unloaded) {
  DescribeVariables(scope, manifest);
  if (cluster.leads()) SaveParameters(files, JoinPath(path, kParametersName), scope, manifest);
  for (int i = 0; i < manifest.table_size(); ++i) {
    proto::SavedTable& saved = *manifest.mutable_table(i);
    if (const auto more = unloaded.find(saved.name()); more != unloaded.end()) {
      for (int s = 0; s < saved.shard_size(); ++s) {
        saved.mutable_shard(s)->set_rows(saved.shard(s).rows() + more->second.at(s));
      }
    }
    SaveTable(files, JoinPath(path, TableFileName(i, cluster.rank())),
              scope.variables().at(saved.name()).table(), manifest.has_parent(), cluster, saved);
  }
  if (!cluster.leads()) return 0;
  SaveAttachments(files, path, attachments, manifest);
  if (!manifest.has_id()) manifest.set_id(Checksum(manifest.SerializeAsString()));
  return WriteManifest(files, JoinPath(path, kManifestName), manifest);
}

}  // namespace hedgerow::checkpoint
