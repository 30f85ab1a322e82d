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

// The files in which a model's logs were last seen. Losing this costs one reading of each.
class LogStamps {
 public:
  // Leaves out what a rollback has taken back. The caller holds the folder's lock.
  LogStamps(FileSystem& file_system, std::string folder, const proto::Manifest& manifest);

  // The checksum of the log in that file, if the file has not changed since it was noted.
  std::optional<uint64_t> ChecksumOf(const FileInfo& info) const;
  bool HasOthersThan(const std::set<uint64_t>& present) const;
  // Whether a file that starts as no log does is yet an edit of one that is in no file any more.
  // `present` has the checksums of the logs that still are.
  bool ShowsEdit(const LogFile& file, const std::set<uint64_t>& present) const;

  // `info` is from before the file was read.
  static uint64_t StampOf(const FileInfo& info);
  // The entry lacks the stamp and the checksum.
  static proto::Stamps::File Describe(const LogFile& file);
  void Note(proto::Stamps::File file, uint64_t checksum);
  // Does nothing if nothing was noted.
  void Save();

 private:
  FileSystem* file_system_;
  std::string folder_;
  std::map<std::string, proto::Stamps::File> by_path_;
  // These two are as the last run left them.
  std::vector<proto::Stamps::File> former_;
  std::map<uint64_t, uint64_t> by_stamp_;
  bool changed_ = false;
};

}  // namespace hedgerow
