#include "data/content_meter.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {

int64_t ContentMeter::Add(std::string_view bytes, bool last) {
  const std::lock_guard lock(mutex_);
  const int64_t before = bytes_;
  const auto add = [&](int64_t count) {
    checksum_.Add(bytes.substr(0, count));
    bytes.remove_prefix(count);
    bytes_ += count;
  };
  if (bytes_ < known_.bytes) {
    add(std::min(known_.bytes - bytes_, std::ssize(bytes)));
    const bool reached = bytes_ == known_.bytes;
    Require(reached ? checksum_.value() == known_.checksum : !last, "the file has changed");
  }
  if (!all_) add(std::ssize(bytes));
  ended_ = last || (all_ && bytes_ == known_.bytes);
  return bytes_ - before;
}

bool ContentMeter::ended() const {
  const std::lock_guard lock(mutex_);
  return ended_;
}

Prefix ContentMeter::prefix() const {
  const std::lock_guard lock(mutex_);
  return bytes_ > known_.bytes ? Prefix{bytes_, checksum_.value()} : known_;
}

}  // namespace hedgerow
