#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "framework/checkpoint/file_format.h"
#include "proto/manifest.pb.h"

// A data file is a header and then segments, each with a checksum of its own in the manifest, so
// that threads can write and read one each.
namespace hedgerow::checkpoint {

// Data moves in pieces of about this size, which stay in the cache between copy and checksum.
inline constexpr int64_t kPieceBytes = int64_t{256} << 10;

// Writes one segment from front to back.
class SegmentWriter {
 public:
  SegmentWriter(WritableFile& file, int64_t offset) : file_(&file), offset_(offset) {}

  void Write(std::string_view bytes);
  // The entry for the manifest.
  proto::Segment Finish() const;

 private:
  WritableFile* file_;
  int64_t offset_;
  int64_t written_ = 0;
  RunningChecksum checksum_;
};

// Where a segment lies in an open file, and what the manifest says of it.
struct StoredSegment {
  const ReadableFile* file;
  int64_t offset;
  int64_t bytes;
  uint64_t checksum;
};

// Reads one segment from front to back. What it gives is unchecked until Finish returns.
class SegmentReader {
 public:
  explicit SegmentReader(const StoredSegment& segment) : segment_(segment) {}

  void Read(std::span<char> out);
  // Reads whatever is left, and refuses a wrong checksum.
  void Finish();

 private:
  StoredSegment segment_;
  int64_t read_ = 0;
  RunningChecksum checksum_;
};

// Finds each segment, and refuses a file that they do not fill exactly.
std::vector<StoredSegment> LocateSegments(const ReadableFile& file,
                                          const std::vector<proto::Segment>& segments);

void VerifySegments(std::span<const StoredSegment> segments);

}  // namespace hedgerow::checkpoint
