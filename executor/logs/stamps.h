#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "framework/io/file_system.h"
#include "proto/manifest.pb.h"
#include "proto/stamps.pb.h"

namespace hedgerow {

// The files in which a model's logs were last seen. Losing this costs one reading of each.
class LogStamps {
 public:
  // Leaves out what a rollback has taken back. The caller holds the folder's lock.
  LogStamps(FileSystem& file_system, std::string folder, const proto::Manifest& manifest);

  // The checksum of the log in that file, if the file has not changed since it was noted.
  std::optional<uint64_t> ChecksumOf(const FileInfo& info) const;
  // What the path held when it was last noted, be it with or without an archive's ending. Or null.
  const proto::Stamps::File* Formerly(const std::string& path) const;

  // `info` is from before the file was read. Unless the log is `all` of it, it will be read again.
  void Note(const std::string& path, const FileInfo& info, uint64_t checksum, bool all = true);
  // Does nothing if nothing was noted.
  void Save();

 private:
  FileSystem* file_system_;
  std::string folder_;
  std::map<std::string, proto::Stamps::File> by_path_;
  std::map<uint64_t, uint64_t> by_stamp_;
  bool changed_ = false;
};

}  // namespace hedgerow
