#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/file_system.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

inline constexpr std::string_view kStandardInputPath = "-";

class ContentMeter;
class PeekBuffer;

struct DataFile {
  std::string path;
  // In bytes. Standard input and pipes have none.
  std::optional<int64_t> size;
  // Of a stream that may be peeked at.
  std::shared_ptr<PeekBuffer> replay = nullptr;
  // Examples that start within so many lines are passed over, as if the file lacked them.
  int64_t skipped_lines = 0;
  // Is shown the content as a text format reads it.
  std::shared_ptr<ContentMeter> meter = nullptr;
  // The folder or the pattern that gave it. Empty if it was named by itself.
  std::string listed_by = {};
};

enum class Access : uint8_t {
  kRead,
  // What is read of a stream is kept in memory, and given again to whoever opens it next.
  kPeek,
};

// Lets this file, and the copies made of it from now on, be opened with kPeek.
void AllowPeeking(DataFile& file);
std::unique_ptr<ReadableFile> OpenDataFile(FileSystem& file_system, const DataFile& file,
                                           Access access);

// Expands a comma-separated list of files, folders, patterns and `-`, keeping its order. Folders
// and patterns give their files in natural order, day2 before day10, without those whose names
// start with '.' or '_'. Refuses an entry that gives no file.
std::vector<DataFile> ListDataFiles(FileSystem& file_system, std::string_view files);

inline constexpr std::array<std::string_view, 2> kArchiveEndings = {".gz", ".zst"};
std::string_view WithoutArchiveEnding(std::string_view path);

// Tells a regular file from others by its size and by samples of its bytes, whatever its name.
// Frozen: saved models hold these numbers.
uint64_t Fingerprint(FileSystem& file_system, const DataFile& file);
// The same of any bytes. `read_at` is called with rising offsets.
uint64_t Fingerprint(int64_t size, FunctionRef<void(int64_t, std::span<char>)> read_at);

}  // namespace hedgerow
