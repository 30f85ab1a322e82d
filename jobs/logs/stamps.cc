#include "jobs/logs/stamps.h"

#include <algorithm>
#include <filesystem>

#include "data/formats/format.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/folder_writer.h"
#include "jobs/logs/day_order.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

std::string AbsolutePath(std::string_view path) {
  return std::filesystem::absolute(path).lexically_normal();
}

// The first lines, without one that may be a header.
std::string_view FirstRows(const LogFile& file) { return LinesOf(file.start(), 1, 64); }

// Any usual separator ends a cell here, so that no format need be known.
std::vector<uint32_t> ColumnHashes(const LogFile& file) {
  constexpr size_t kColumns = 32;
  struct Column {
    std::string_view first_cell;
    uint64_t hash = 0;
    bool varies = false;
  };
  std::vector<Column> columns;
  for (std::string_view rows = FirstRows(file); !rows.empty(); rows = FromLine(rows, 1)) {
    std::string_view line = Trim(rows.substr(0, rows.find('\n')));
    for (size_t i = 0; i < kColumns && !line.empty(); ++i) {
      const std::string_view cell = line.substr(0, line.find_first_of(",;\t| "));
      line.remove_prefix(std::min(cell.size() + 1, line.size()));
      if (i == columns.size()) columns.push_back({cell});
      columns[i].hash = cpu::TextKey(columns[i].hash, cell);
      columns[i].varies |= cell != columns[i].first_cell;
    }
  }
  std::vector<uint32_t> hashes;
  for (const Column& column : columns) {
    if (column.varies) hashes.push_back(static_cast<uint32_t>(column.hash));
  }
  return hashes;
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
    Note(former_.emplace_back(file), file.checksum());
    if (file.has_stamp()) by_stamp_[file.stamp()] = file.checksum();
  }
  changed_ = false;
}

uint64_t LogStamps::StampOf(const FileInfo& info) {
  return checkpoint::Checksum(checkpoint::BytesOf(info.size) + checkpoint::BytesOf(info.stamp));
}

std::optional<uint64_t> LogStamps::ChecksumOf(const FileInfo& info) const {
  const auto found = by_stamp_.find(StampOf(info));
  return found != by_stamp_.end() ? std::optional(found->second) : std::nullopt;
}

bool LogStamps::ShowsEdit(const DataFile& data, const std::set<uint64_t>& present) const {
  std::vector<const proto::Stamps::File*> gone;
  for (const proto::Stamps::File& old : former_) {
    if (!present.contains(old.checksum())) gone.push_back(&old);
  }
  if (gone.empty()) return false;
  const LogFile file(*file_system_, data);
  const std::string path = AbsolutePath(data.path);
  const std::vector<uint32_t> runs =
      RunHashes(std::string(FromLine(file.start(), 1)) +
                (file.is_short() ? "" : file.Last(std::ssize(file.start()))));
  const auto shares = [&](const auto& old_runs) {
    const auto shared = std::ranges::count_if(
        old_runs, [&](uint32_t run) { return std::ranges::binary_search(runs, run); });
    return shared * 2 > std::min<int64_t>(old_runs.size(), std::ssize(runs));
  };
  const std::vector<uint32_t> columns = ColumnHashes(file);
  const auto keeps_columns = [&](const proto::Stamps::File& old) {
    const auto kept = std::ranges::count_if(
        old.column(), [&](uint32_t column) { return std::ranges::contains(columns, column); });
    return kept > 0 && kept * 2 >= old.column_size();
  };
  const bool is_dated = DateInPath(data).has_value();
  // Nothing shows whether a Parquet file has new rows.
  const bool names_one_log = NamesOneDay(data) || FormatNamed("parquet").has_magic(file.start());
  return std::ranges::any_of(gone, [&](const proto::Stamps::File* entry) {
    const proto::Stamps::File& old = *entry;
    if (shares(old.first_run()) || shares(old.last_run())) return true;
    if (WithoutArchiveEnding(old.path()) == WithoutArchiveEnding(path)) {
      return names_one_log || keeps_columns(old);
    }
    // A job that writes a partition again gives its parts new names.
    return is_dated && AreParts(old.path(), path) &&
           file_system_->Stat(old.path()).kind == FileInfo::Kind::kMissing;
  });
}

proto::Stamps::File LogStamps::Describe(const LogFile& file) {
  proto::Stamps::File entry;
  entry.set_path(AbsolutePath(file.file().path));
  for (const uint32_t run : DistinctRunHashes(FirstRows(file))) entry.add_first_run(run);
  for (const uint32_t run : DistinctRunHashes(FromLine(file.Last(kLogStartBytes), 1))) {
    entry.add_last_run(run);
  }
  for (const uint32_t column : ColumnHashes(file)) entry.add_column(column);
  return entry;
}

void LogStamps::Note(proto::Stamps::File file, uint64_t checksum) {
  file.set_checksum(checksum);
  const auto old = by_path_.find(file.path());
  if (old != by_path_.end() && old->second.checksum() != checksum) replaced_.push_back(old->second);
  by_path_[file.path()] = file;
  changed_ = true;
}

void LogStamps::Save(bool is_finished) {
  const bool may_drop = is_finished && (has_saved_all_ || !replaced_.empty());
  if (!std::exchange(changed_, false) && !may_drop) return;
  has_saved_all_ = !is_finished;
  if (is_finished) replaced_.clear();
  proto::Stamps stamps;
  stamps.mutable_file()->Add(replaced_.begin(), replaced_.end());
  for (const auto& [path, file] : by_path_) {
    if (!is_finished || file_system_->Stat(path).kind != FileInfo::Kind::kMissing)
      *stamps.add_file() = file;
  }
  const std::string path = JoinPath(folder_, checkpoint::kStagedStampsName);
  checkpoint::WriteSealed(*file_system_, path, checkpoint::FileKind::kStamps,
                          stamps.SerializeAsString());
  file_system_->Restrict(path, checkpoint::ReadersOfModel(*file_system_, folder_));
  file_system_->Rename(path, JoinPath(folder_, checkpoint::kStampsName));
}

}  // namespace hedgerow
