#include "framework/checkpoint/segment.h"

#include <xxhash.h>
// As in file_format.cc.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <new>

#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {

RunningChecksum::RunningChecksum()
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void RunningChecksum::Add(std::string_view bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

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
