#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Other ways to save the same file.
namespace hedgerow::testing {

enum Packing : uint8_t { kPlain, kGzip, kZstd, kUtf16, kPackings };

// kUtf16 takes only ASCII, and leaves other bytes as they are.
std::string Packed(std::string_view bytes, Packing packing);

// What an archive holds, as far as it can be read, or the bytes themselves. Nothing if that is
// long: a few bytes of an archive may stand for hours of honest reading.
std::optional<std::string> ShortContents(std::string_view bytes);

}  // namespace hedgerow::testing
