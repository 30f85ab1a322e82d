#include "framework/checkpoint/segment.h"

#include <algorithm>

#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {

void SegmentWriter::Write(std::string_view bytes) {
  checksum_.Add(bytes);
  file_->WriteAt(offset_ + written_, bytes);
  written_ += std::ssize(bytes);
}

proto::Segment SegmentWriter::Finish() const {
  proto::Segment segment;
  segment.set_bytes(written_);
  segment.set_checksum(checksum_.value());
  return segment;
}

void SegmentReader::Read(std::span<char> out) {
  segment_.file->ReadAt(segment_.offset + read_, out);
  checksum_.Add({out.data(), out.size()});
  read_ += std::ssize(out);
}

void SegmentReader::Finish() {
  std::vector<char> piece;
  while (read_ < segment_.bytes) {
    piece.resize(std::min(kPieceBytes, segment_.bytes - read_));
    Read(piece);
  }
  if (checksum_.value() != segment_.checksum) {
    RefuseDamaged(segment_.file->name(), StrCat("the ", segment_.bytes, " bytes from offset ",
                                                segment_.offset, " do not match their checksum"));
  }
}

std::vector<StoredSegment> LocateSegments(const ReadableFile& file,
                                          const std::vector<proto::Segment>& segments) {
  std::vector<StoredSegment> located;
  int64_t offset = kHeaderBytes;
  for (const proto::Segment& segment : segments) {
    located.push_back({&file, offset, static_cast<int64_t>(segment.bytes()), segment.checksum()});
    if (__builtin_add_overflow(offset, segment.bytes(), &offset)) {
      RefuseDamaged(file.name(), "the manifest expects more bytes than a file can have");
    }
  }
  if (const int64_t size = file.Size().value_or(0); size != offset) {
    RefuseDamaged(file.name(),
                  StrCat("it has ", size, " bytes, and the manifest expects ", offset));
  }
  return located;
}

void VerifySegments(std::span<const StoredSegment> segments) {
  cpu::ParallelFor(std::ssize(segments), [&](int64_t i) { SegmentReader(segments[i]).Finish(); });
}

}  // namespace hedgerow::checkpoint
