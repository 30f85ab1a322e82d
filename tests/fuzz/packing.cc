#include "tests/fuzz/packing.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "data/byte_stream.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

// With the least window and memory, which are the quickest to set up.
std::string Gzipped(std::string bytes) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
  std::string archive(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(archive.data());
  stream.avail_out = static_cast<uInt>(archive.size());
  deflate(&stream, Z_FINISH);
  archive.resize(stream.total_out);
  deflateEnd(&stream);
  return archive;
}

}  // namespace

std::string Packed(std::string_view bytes, Packing packing) {
  if (packing == kGzip) return Gzipped(std::string(bytes));
  if (packing == kZstd) {
    std::string archive(ZSTD_compressBound(bytes.size()), '\0');
    archive.resize(ZSTD_compress(archive.data(), archive.size(), bytes.data(), bytes.size(), 1));
    return archive;
  }
  const auto is_ascii = [](uint8_t byte) { return byte > 0 && byte < 128; };
  if (packing == kPlain || !std::ranges::all_of(bytes, is_ascii)) return std::string(bytes);
  std::string wide = "\xff\xfe";
  for (const char byte : bytes) wide += {byte, '\0'};
  return wide;
}

std::optional<std::string> ShortContents(std::string_view bytes) {
  constexpr size_t kMostBytes = 20000;
  // A zstd frame may ask for a window of 2 GiB, which is more than the fuzzer lets us allocate.
  constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
  for (size_t at = bytes.find(kZstdMagic); at != bytes.npos && at + 5 < bytes.size();
       at = bytes.find(kZstdMagic, at + 1)) {
    const auto flags = static_cast<uint8_t>(bytes[at + 4]);
    const int window_log = 10 + (static_cast<uint8_t>(bytes[at + 5]) >> 3);
    const bool is_one_segment = (flags & 0x20) != 0;
    if (is_one_segment ? flags >= 0x80 : window_log > 27) return std::nullopt;
  }
  MemoryFileSystem files;
  PutFile(files, "file", bytes);
  ByteStream stream(files.Open("file"));
  std::string contents;
  Accepts([&] {
    std::array<char, 1024> piece{};
    while (!stream.ended() && contents.size() <= kMostBytes) {
      contents.append(piece.data(), stream.Read(piece));
    }
  });
  return contents.size() <= kMostBytes ? std::optional(contents) : std::nullopt;
}

}  // namespace hedgerow::testing
