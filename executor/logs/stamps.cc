#include "executor/logs/stamps.h"

#include <filesystem>
#include <set>

#include "executor/data/file_list.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/folder_writer.h"
#include "framework/error.h"
#include "framework/limits.h"

namespace hedgerow {
namespace {

uint64_t StampOf(const FileInfo& info) {
  return checkpoint::Checksum(checkpoint::BytesOf(info.size) + checkpoint::BytesOf(info.stamp));
}

std::string AbsolutePath(std::string_view path) {
  return std::filesystem::absolute(path).lexically_normal();
}

}  // namespace

LogStamps::LogStamps(FileSystem& file_system, std::string folder, const proto::Manifest& manifest)
    : file_system_(&file_system), folder_(std::move(folder)) {
  proto::Stamps stamps;
  try {
    stamps.ParseFromString(
        checkpoint::ReadSealed(file_system, JoinPath(folder_, checkpoint::kStampsName),
                               checkpoint::FileKind::kStamps, limits::kManifestBytes));
  } catch (const InputError&) {
    return;
  }
  std::set<uint64_t> trained;
  for (const proto::Log& log : manifest.log()) trained.insert(log.checksum());
  for (const proto::Stamps::File& file : stamps.file()) {
    if (!trained.contains(file.checksum())) continue;
    by_path_[file.path()] = file;
    if (file.has_stamp()) by_stamp_[file.stamp()] = file.checksum();
  }
}

std::optional<uint64_t> LogStamps::ChecksumOf(const FileInfo& info) const {
  const auto found = by_stamp_.find(StampOf(info));
  return found != by_stamp_.end() ? std::optional(found->second) : std::nullopt;
}

const proto::Stamps::File* LogStamps::Formerly(const std::string& path) const {
  for (const std::string_view spelling : {std::string_view(path), WithoutArchiveEnding(path)}) {
    if (const auto found = by_path_.find(AbsolutePath(spelling)); found != by_path_.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

void LogStamps::Note(const std::string& path, const FileInfo& info, uint64_t checksum, bool all) {
  proto::Stamps::File file;
  file.set_path(AbsolutePath(path));
  file.set_size(info.size);
  if (all) file.set_stamp(StampOf(info));
  file.set_checksum(checksum);
  by_path_[file.path()] = file;
  changed_ = true;
}

// It is written in place, as its checksum shows what a crash has torn.
void LogStamps::Save() {
  if (!std::exchange(changed_, false)) return;
  proto::Stamps stamps;
  for (const auto& [path, file] : by_path_) {
    if (file_system_->Stat(path).kind != FileInfo::Kind::kMissing) *stamps.add_file() = file;
  }
  const std::string path = JoinPath(folder_, checkpoint::kStampsName);
  checkpoint::WriteSealed(*file_system_, path, checkpoint::FileKind::kStamps,
                          stamps.SerializeAsString());
  file_system_->Restrict(path, checkpoint::ReadersOfModel(*file_system_, folder_));
}

}  // namespace hedgerow
