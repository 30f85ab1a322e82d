#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/byte_stream.h"

// IDX, the format of MNIST: two zero bytes, the elements' type, the rank, each extent in four
// bytes, and then the elements. All numbers are big-endian.
namespace hedgerow {

struct IdxType {
  uint8_t code;
  int64_t bytes;
  std::string_view name;
  void (*decode)(const char* in, int64_t count, float* out);
};

inline constexpr uint8_t kIdxUnsignedBytes = 0x08;

// Null for an unknown code.
const IdxType* FindIdxType(uint8_t code);

// Whether the first bytes of a file are those of IDX.
bool BeginsIdx(std::string_view start);

// A record is one index of the first axis. Refuses a file that is shorter or longer than its header
// says, on reaching its end.
class IdxFile {
 public:
  // Waits for the header, and checks it.
  explicit IdxFile(std::unique_ptr<ReadableFile> file);

  const IdxType& type() const { return *type_; }
  int64_t records() const { return extents_[0]; }
  int64_t rank() const { return std::ssize(extents_); }
  // The elements of a record.
  int64_t width() const { return record_bytes_ / type_->bytes; }

  std::optional<std::string_view> Take();
  // Reads as much as it needs, so only the end gives nothing.
  std::optional<std::string_view> ReadRecord();

  bool ended() const { return bytes_.ended(); }
  bool WaitReadable(int milliseconds) { return bytes_.WaitReadable(milliseconds); }
  void Refill();
  const std::string& name() const { return bytes_.name(); }
  int64_t number() const { return taken_; }
  int64_t position() const {
    return bytes_.position() - (bytes_.compressed() ? 0 : std::ssize(unread_));
  }

 private:
  std::string_view ReadHeaderBytes(size_t count);
  std::string_view Consume(size_t count);

  ByteStream bytes_;
  std::vector<char> buffer_;
  std::string_view unread_;  // a part of buffer_
  const IdxType* type_ = nullptr;
  std::vector<int64_t> extents_;
  int64_t record_bytes_ = 0;
  int64_t taken_ = 0;
};

}  // namespace hedgerow
