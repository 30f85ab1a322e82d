#include "data/batching/shuffler.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/processor.h"

namespace hedgerow {

void Shuffler::Add(std::string_view record, const RecordTag& tag,
                   const std::shared_ptr<const RecordParser>& parser, RecordChunk& out) {
  Held& place = held() < capacity_ ? buffer_.emplace_back() : Draw(out);
  place.bytes = record;
  place.tag = tag;
  place.parser = parser;
}

bool Shuffler::Drain(RecordChunk& out) {
  if (buffer_.empty()) return false;
  std::swap(Draw(out), buffer_.back());
  buffer_.pop_back();
  return true;
}

Shuffler::Held& Shuffler::Draw(RecordChunk& out) {
  Held& chosen = buffer_[math::ScaleToRange(random_.Bits(drawn_), buffer_.size())];
  // Later draws are known already, and the buffer is far larger than the cache.
  const auto later = [&](int64_t draws) -> const Held& {
    return buffer_[math::ScaleToRange(random_.Bits(drawn_ + draws), buffer_.size())];
  };
  cpu::PrefetchRange(reinterpret_cast<uintptr_t>(&later(16)), sizeof(Held));
  cpu::PrefetchRange(reinterpret_cast<uintptr_t>(later(8).bytes.data()),
                     std::clamp<size_t>(later(8).bytes.size(), 1, 512));
  if (drawn_++ >= skipped_) {
    out.Add(chosen.bytes, chosen.tag);
    out.Keep(chosen.parser);
  }
  return chosen;
}

}  // namespace hedgerow
