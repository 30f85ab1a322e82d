#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/checkpoint/attachment.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/table_file.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

namespace hedgerow::checkpoint {

// The folder of one full save or delta, with its files open.
class Generation {
 public:
  // Checks the manifest, and the header and size of every file.
  Generation(FileSystem& files, std::string path,
             std::optional<uint64_t> manifest_checksum = std::nullopt);

  const std::string& path() const { return path_; }
  const proto::Manifest& manifest() const { return manifest_; }
  bool is_delta() const { return manifest_.has_parent(); }

  // `parameter` and `table` are positions in the manifest.
  std::span<const StoredSegment> parameter_segments(int parameter) const;
  TableLayer layer(int table) const { return {&manifest_.table(table), table_segments_[table]}; }
  // Those of the manifest's attachments that are not in the parent, in order.
  std::span<const StoredSegment> attachment_segments() const;

  // Checks every byte of its files against their checksums.
  void VerifyChecksums() const;
  // Whether any of its files has been written to after the manifest, which a save writes last.
  bool IsRewritten() const;

  // Writes and syncs a copy in an empty folder, checking every byte on its way. Returns the
  // checksum of the manifest.
  uint64_t CopyTo(FileSystem& files, const std::string& path) const;
  // Copies only the file of parameters.
  void CopyParametersTo(FileSystem& files, const std::string& path) const {
    CopyFile(data_.front(), files, path);
  }

 private:
  struct DataFile {
    std::string name;
    FileKind kind;
    std::unique_ptr<ReadableFile> file;
    std::vector<StoredSegment> segments;
  };

  static void CopyFile(const DataFile& data, FileSystem& files, const std::string& path);

  FileSystem* files_;
  std::string path_;
  proto::Manifest manifest_;
  // The parameters, the files of each table, and then any attachments.
  std::vector<DataFile> data_;
  std::vector<std::vector<StoredSegment>> table_segments_;
  // The position of each parameter's first segment.
  std::vector<size_t> parameter_starts_;
};

// Lists the scope's own variables in `manifest`, in just enough detail for HaveSameLayout.
void DescribeVariables(const Scope& scope, proto::Manifest& manifest);

std::shared_ptr<const Attachment> LoadAttachment(const StoredSegment& segment);
// Writes those that `manifest` does not leave to its parent, in the generation at `path`.
void SaveAttachments(FileSystem& files, const std::string& path, const Attachments& attachments,
                     const proto::Manifest& manifest);
// Lists the attachments in `manifest`. `parent` is that of a delta's parent, and otherwise null.
void DescribeAttachments(const Attachments& attachments, const proto::Manifest* parent,
                         proto::Manifest& manifest);

// For each table's name, a number of rows in each shard.
using RowCounts = std::map<std::string, std::vector<int64_t>>;

// Writes and syncs the files of a generation in an empty folder. It is a delta if `manifest` has a
// parent. Completes `manifest`, giving it an id if it has none, and returns its checksum. With
// several ranks, each writes its share of the tables and the leader writes the rest. The
// leader's manifest must describe the attachments already. `unloaded` counts the rows of a delta's
// parent that the scope was loaded without.
uint64_t WriteGeneration(FileSystem& files, const std::string& path, const Scope& scope,
                         proto::Manifest& manifest, const Attachments& attachments = {},
                         Cluster& cluster = Cluster::Alone(), const RowCounts& unloaded = {});

}  // namespace hedgerow::checkpoint
