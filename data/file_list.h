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
class Source;
struct PeekBuffer;

// One entry in a list of data: a file, a pipe, or examples that are in no file.
struct DataFile {
  std::string path;
  // In the unit of RecordReader::position, which is bytes for a file. A pipe has none.
  std::optional<int64_t> size;
  // Keeps the start of a pipe, once AllowPeeking has been called.
  std::shared_ptr<PeekBuffer> peeked = nullptr;
  // Examples that start within this many lines are skipped, as if the file lacked them.
  int64_t skipped_lines = 0;
  // If set, it is given the content as a text format reads it.
  std::shared_ptr<ContentMeter> meter = nullptr;
  // The folder or the pattern that gave it. Empty if it was named by itself.
  std::string listed_by = {};
  // Set for examples that are in no file, such as a frame. `path` then only names them in messages.
  std::shared_ptr<const Source> source = nullptr;
  // This run took the model's columns from the start of this file's list. So a column that first
  // appears in the file is one that the user has not had the chance to ask for.
  bool sets_columns = false;
  // The partition columns that only tell which day the file is. A new model ignores them unless the
  // user names them.
  std::vector<std::string> day_columns = {};

  // Whether its start can be read without being lost to the next reader.
  bool can_peek() const { return size || peeked; }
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
// start with '.' or '_'. Refuses an entry that gives no file, or those of a table with a log.
std::vector<DataFile> ListDataFiles(FileSystem& file_system, std::string_view files);

inline constexpr std::array<std::string_view, 2> kArchiveEndings = {".gz", ".zst"};
std::string_view WithoutArchiveEnding(std::string_view path);

// Identifies a regular file by its size and by samples of its bytes, whatever its name. Saved
// models hold these numbers, so they must not change.
uint64_t Fingerprint(FileSystem& file_system, const DataFile& file);
// Does the same for any bytes. `read_at` is called with rising offsets.
uint64_t Fingerprint(int64_t size, FunctionRef<void(int64_t, std::span<char>)> read_at);

}  // namespace hedgerow
