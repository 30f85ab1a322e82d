#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/data/cache/example_cache.h"
#include "executor/data/example_filter.h"
#include "executor/data/formats/format.h"
#include "executor/data/shuffler.h"

namespace hedgerow {

// Gathers the examples of a list of files into chunks, which run across the files' ends.
class ChunkReader {
 public:
  enum class Progress : uint8_t {
    kPartial,  // call again with the same chunk
    kStalled,  // the same, but a pipe has nothing to give for now
    kFull,     // or its day is over
    kEnded,    // the chunk holds the last records, if any
  };

  // The last three must outlive this object.
  ChunkReader(FileSystem& file_system, std::vector<DataFile> files, const proto::DataSchema& schema,
              const Features& features, const ReadOptions& options);

  // Adds records to the chunk, reading at most once. It waits for a pipe that long, or without
  // limit if no time is given. Refuses input that ends without any example.
  Progress Advance(RecordChunk& chunk, std::optional<int> wait_milliseconds);

  // How much of all the files' bytes is in chunks. Nothing if a size is unknown.
  std::optional<double> Fraction() const;
  // Just after the last record in a chunk.
  DataPosition position() const;

  // Does what a cache can do ahead of Advance. Unlike the rest, it is for any thread at any time.
  void Help() {
    if (cache_) cache_->Help();
  }

 private:
  bool WaitForInput(std::optional<int> milliseconds);
  // These three say whether they filled the chunk.
  bool TakeRecords(RecordChunk& chunk);
  bool DrainShuffler(RecordChunk& chunk);
  bool Offer(std::string_view record, RecordChunk& chunk);
  bool IsChosen(const Features::Head& head) const;
  void Place(std::string_view record, const RecordTag& tag, RecordChunk& chunk);
  bool BeginsDay(std::optional<int64_t> day);
  void OpenFile();
  void RequireAnExample() const;

  FileSystem* file_system_;
  std::vector<DataFile> files_;
  const proto::DataSchema* schema_;
  const Features* features_;
  const ReadOptions* options_;
  ExampleFilter filter_;
  std::optional<ExampleCache> cache_;
  std::optional<int64_t> total_bytes_ = 0;

  // Chunks point to these two.
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<const RecordParser>> parsers_;
  size_t file_;
  int64_t examples_of_file_ = 0;
  uint64_t holdout_shift_ = 0;
  std::unique_ptr<RecordReader> records_;
  int64_t bytes_of_earlier_files_ = 0;
  bool has_example_;
  bool has_chosen_example_;
  DataPosition position_;
  std::optional<Shuffler> shuffler_;

  std::optional<int64_t> day_;
  bool has_noted_disorder_ = false;
  // The example that began a day, until there is a chunk for it.
  RecordChunk first_of_day_;
};

}  // namespace hedgerow
