#pragma once

#include <string>
#include <string_view>

#include "data/formats/parquet_wire.h"

namespace hedgerow::parquet_helper {

// Writes frames to standard output. The process ends if nobody reads them.
class Output {
 public:
  // Drops a frame that was begun and not ended.
  void Begin(parquet_wire::Kind kind) {
    buffer_.resize(frame_);
    buffer_ += static_cast<char>(kind);
    AddWord(0);
  }
  void AddBytes(std::string_view bytes) { buffer_ += bytes; }
  void AddWord(parquet_wire::Word word) {
    AddBytes({reinterpret_cast<const char*>(&word), sizeof(word)});
  }
  void AddText(std::string_view text) {
    AddWord(static_cast<parquet_wire::Word>(text.size()));
    AddBytes(text);
  }
  size_t body_bytes() const { return buffer_.size() - frame_ - 1 - sizeof(parquet_wire::Word); }
  void End();

  void Send(parquet_wire::Kind kind, std::string_view body);
  // Call between frames.
  void Flush();

 private:
  std::string buffer_;
  // Where the frames that are ended stop.
  size_t frame_ = 0;
};

}  // namespace hedgerow::parquet_helper
