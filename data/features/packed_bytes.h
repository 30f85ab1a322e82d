#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "framework/base/error.h"

// Numbers and texts in a cache or a side table. Numbers lie as in memory. Saved models hold side
// tables, so these forms must not change.
namespace hedgerow {

template <typename Number>
void PackNumbers(const Number* numbers, size_t count, std::string& out) {
  if (count > 0) out.append(reinterpret_cast<const char*>(numbers), count * sizeof(Number));
}

// Seven bits a byte, the lowest first.
inline void PackCount(uint64_t count, std::string& out) {
  for (; count >= 0x80; count >>= 7) out += static_cast<char>(count | 0x80);
  out += static_cast<char>(count);
}

inline void PackText(std::string_view text, std::string& out) {
  PackCount(text.size(), out);
  out += text;
}

// Reads those back, and never past the end of its bytes.
class Unpacker {
 public:
  // `refuse` throws, and is called in place of reading past the end.
  explicit Unpacker(std::string_view bytes = {}, void (*refuse)() = &RefuseCache)
      : rest_(bytes), refuse_(refuse) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  // Before room is made for that many items.
  void Expect(uint64_t count, size_t bytes_of_each) const {
    if (count > rest_.size() / bytes_of_each) [[unlikely]] {
      refuse_();
      std::unreachable();
    }
  }

  std::string_view Bytes(uint64_t count) {
    Expect(count, 1);
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <typename Number>
  void Numbers(size_t count, Number* out) {
    if (count > 0) std::memcpy(out, Bytes(count * sizeof(Number)).data(), count * sizeof(Number));
  }

  uint64_t Count() {
    uint64_t count = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(Bytes(1)[0]);
      count |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return count;
  }

  std::string_view Text() { return Bytes(Count()); }

 private:
  static void RefuseCache() {
    throw Error("the cache has a right checksum on wrong contents; delete its folder");
  }

  std::string_view rest_;
  void (*refuse_)();
};

}  // namespace hedgerow
