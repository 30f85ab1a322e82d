#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jobs/logs/log_file.h"
#include "proto/stamps.pb.h"

namespace hedgerow {

// Remembers the files in which a model's logs were last seen, so that a run need not read those
// that have not changed. If the record is lost, each file is read once more.
class LogStamps {
 public:
  // Ignores the logs that a rollback has removed. The caller holds the folder's lock.
  LogStamps(FileSystem& file_system, std::string folder, const proto::Manifest& manifest);

  // The checksum of the log in that file, if the file has not changed since it was noted.
  std::optional<uint64_t> ChecksumOf(const FileInfo& info) const;

  // For a file whose start matches no log: whether it is an edit of a log that is no longer in any
  // file. `present` has the checksums of the logs that still are.
  bool ShowsEdit(const DataFile& data, const std::set<uint64_t>& present) const;

  // `info` is from before the file was read.
  static uint64_t StampOf(const FileInfo& info);
  // The file's entry, still without its stamp and checksum.
  static proto::Stamps::File Describe(const LogFile& file);
  void Note(proto::Stamps::File file, uint64_t checksum);
  // Does nothing if nothing is new. It may come before the manifest that has the noted logs. Only
  // a run that has seen every file, and is finished, drops the entries of files that are gone.
  void Save(bool is_finished);

 private:
  FileSystem* file_system_;
  std::string folder_;
  std::map<std::string, proto::Stamps::File> by_path_;
  // The earlier logs of those paths, which may have moved to where no run has looked yet.
  std::vector<proto::Stamps::File> replaced_;
  // These two are as the last run left them.
  std::vector<proto::Stamps::File> former_;
  std::map<uint64_t, uint64_t> by_stamp_;
  bool changed_ = false;
  bool has_saved_all_ = false;
};

}  // namespace hedgerow
