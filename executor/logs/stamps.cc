#include "executor/logs/stamps.h"

#include <algorithm>
#include <filesystem>

#include "executor/data/formats/parquet_format.h"
#include "executor/logs/day_order.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/folder_writer.h"
#include "framework/error.h"
#include "framework/limits.h"

namespace hedgerow {
namespace {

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
    by_path_[file.path()] = former_.emplace_back(file);
    if (file.has_stamp()) by_stamp_[file.stamp()] = file.checksum();
  }
}

uint64_t LogStamps::StampOf(const FileInfo& info) {
  return checkpoint::Checksum(checkpoint::BytesOf(info.size) + checkpoint::BytesOf(info.stamp));
}

std::optional<uint64_t> LogStamps::ChecksumOf(const FileInfo& info) const {
  const auto found = by_stamp_.find(StampOf(info));
  return found != by_stamp_.end() ? std::optional(found->second) : std::nullopt;
}

bool LogStamps::ShowsEdit(const LogFile& file, const std::set<uint64_t>& present) const {
  const auto is_gone = [&](const proto::Stamps::File& old) {
    return !present.contains(old.checksum());
  };
  if (std::ranges::none_of(former_, is_gone)) return false;
  const std::string path = AbsolutePath(file.file().path);
  const std::vector<uint32_t> runs =
      RunHashes(std::string(FromLine(file.start(), 1)) +
                (file.is_short() ? "" : file.Last(std::ssize(file.start()))));
  const auto shares = [&](const auto& old_runs) {
    const auto shared = std::ranges::count_if(
        old_runs, [&](uint32_t run) { return std::ranges::binary_search(runs, run); });
    return shared * 2 > std::min<int64_t>(old_runs.size(), std::ssize(runs));
  };
  // A name such as today.csv takes new rows each day. Nothing shows that of a Parquet file.
  const bool names_one_log = DateInPath(file.file().path) || HasParquetMagic(file.start());
  return std::ranges::any_of(former_, [&](const proto::Stamps::File& old) {
    if (!is_gone(old)) return false;
    const bool same_name = WithoutArchiveEnding(old.path()) == WithoutArchiveEnding(path);
    return (same_name && (names_one_log || old.size() == file.file().size)) ||
           shares(old.first_run()) || shares(old.last_run());
  });
}

proto::Stamps::File LogStamps::Describe(const LogFile& file, const FileInfo& info) {
  constexpr int64_t kFirstLines = 64;
  proto::Stamps::File entry;
  entry.set_path(AbsolutePath(file.file().path));
  entry.set_size(info.size);
  // Without a header, and without half a line.
  std::string_view first = FromLine(file.start(), 1);
  first.remove_suffix(FromLine(first, kFirstLines).size());
  for (const uint32_t run : TellingRuns(first)) entry.add_first_run(run);
  for (const uint32_t run : TellingRuns(FromLine(file.Last(kLogStartBytes), 1)))
    entry.add_last_run(run);
  return entry;
}

void LogStamps::Note(proto::Stamps::File file, uint64_t checksum) {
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
