#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/data/file_list.h"
#include "executor/data/read_options.h"
#include "executor/data/record_format.h"
#include "executor/data/shuffler.h"

namespace hedgerow {

// Gathers the examples of a list of files into chunks, which run across the files' ends.
class ChunkReader {
 public:
  enum class Progress : uint8_t {
    kPartial,  // call again with the same chunk
    kStalled,  // the same, but a pipe has nothing to give for now
    kFull,
    kEnded,  // the chunk holds the last records, if any
  };

  ChunkReader(FileSystem& file_system, std::vector<DataFile> files, RecordFormat& format,
              const ReadOptions& options);

  // Adds records to the chunk, reading at most once. It waits for a pipe that long, or without
  // limit if no time is given. Refuses input that ends without any example.
  Progress Advance(RecordChunk& chunk, std::optional<int> wait_milliseconds);

  // How much of all the files' bytes is in chunks. Nothing if a size is unknown.
  std::optional<double> Fraction() const;
  // Just after the last record in a chunk.
  DataPosition position() const;

 private:
  bool WaitForInput(std::optional<int> milliseconds);
  // These two say whether they filled the chunk.
  bool TakeRecords(RecordChunk& chunk);
  bool DrainShuffler(RecordChunk& chunk);
  void Offer(std::string_view record, int32_t layout, RecordChunk& chunk);
  void RequireAnExample() const;

  FileSystem* file_system_;
  std::vector<DataFile> files_;
  RecordFormat* format_;
  ReadOptions options_;
  std::optional<int64_t> total_bytes_ = 0;

  // One for each file. Chunks point to them.
  std::vector<std::string> names_;
  size_t file_;
  int64_t examples_of_file_ = 0;
  std::unique_ptr<RecordReader> records_;
  int64_t bytes_of_earlier_files_ = 0;
  bool has_example_;
  bool has_chosen_example_;
  DataPosition position_;
  std::optional<Shuffler> shuffler_;
};

}  // namespace hedgerow
