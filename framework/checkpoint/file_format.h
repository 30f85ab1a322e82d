#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "framework/io/file_system.h"

// What all files of a model share. docs/reference/model-format.md gives them byte by byte.
struct XXH3_state_s;

namespace hedgerow::checkpoint {

static_assert(std::endian::native == std::endian::little,
              "numbers are saved as they lie in memory");

// The newest format version. A file is written with the lowest version that can hold it, and only
// the pointer ever needs version 2.
inline constexpr uint32_t kFormatVersion = 2;
inline constexpr int64_t kHeaderBytes = 16;

enum class FileKind : uint8_t {
  kPointer = 1,
  kManifest = 2,
  kParameters = 3,
  kTable = 4,
  kStamps = 5,
  kAttachments = 6
};

template <typename Number>
Number ReadNumber(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof(number));
  return number;
}

template <typename Number>
std::string BytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// XXH3-64.
uint64_t Checksum(std::string_view bytes);

// The same checksum, of bytes that arrive in pieces.
class RunningChecksum {
 public:
  RunningChecksum();

  void Add(std::string_view bytes);
  uint64_t value() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

[[noreturn]] void RefuseDamaged(const std::string& path, std::string_view how);

// Creates a file and writes its header.
std::unique_ptr<WritableFile> CreateWithHeader(FileSystem& files, const std::string& path,
                                               FileKind kind, uint32_t version = 1);
// Refuses anything but a regular file with the right header. The result has a Size.
std::unique_ptr<ReadableFile> OpenWithHeader(FileSystem& files, const std::string& path,
                                             FileKind kind);

// A sealed file is a header, a payload, and the payload's checksum. Writing syncs it.
void WriteSealed(FileSystem& files, const std::string& path, FileKind kind,
                 std::string_view payload, uint32_t version = 1);
// Returns the payload, which may have at most `limit` bytes.
std::string ReadSealed(FileSystem& files, const std::string& path, FileKind kind, int64_t limit,
                       uint32_t* version = nullptr);

}  // namespace hedgerow::checkpoint
