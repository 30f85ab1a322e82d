#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "framework/checkpoint/segment.h"

namespace hedgerow {

// The first bytes of a file's content, once that is decompressed.
struct Prefix {
  int64_t bytes = 0;
  uint64_t checksum = 0;

  bool operator==(const Prefix&) const = default;
};

// Takes the checksum of a file's content while it is read for training. The checksum then covers
// exactly the bytes that were trained on, and needs no second read. A meter serves one read.
class ContentMeter {
 public:
  // The content must begin with `known`. If `all` is true, it is cut off there.
  ContentMeter(Prefix known, bool all) : known_(known), all_(all) {}

  // Takes the next bytes, and returns how many of them come before the cut. Refuses content that
  // does not begin as it must.
  int64_t Add(std::string_view bytes, bool last);

  // Any thread may call these two. The prefix is what has been read, or `known` if that is longer.
  bool ended() const;
  Prefix prefix() const;

 private:
  const Prefix known_;
  const bool all_;

  mutable std::mutex mutex_;
  checkpoint::RunningChecksum checksum_;
  int64_t bytes_ = 0;
  bool ended_ = false;
};

}  // namespace hedgerow
