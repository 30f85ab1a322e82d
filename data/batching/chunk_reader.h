#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "data/batching/example_filter.h"
#include "data/batching/shuffler.h"
#include "data/batching/time_leaps.h"
#include "data/cache/example_cache.h"
#include "data/formats/format.h"

namespace hedgerow {

// Gathers the examples of a list of files into chunks, which run across the files' ends.
class ChunkReader {
 public:
  enum class Progress : uint8_t {
    kPartial,  // call again with the same chunk
    kStalled,  // the same, but a pipe has nothing to give for now
    kFull,     // the chunk is full, or its day is over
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

  // Does the cache's work ahead of Advance. Unlike the other calls, any thread may make it at any
  // time.
  void Help() {
    if (cache_) cache_->Help();
  }

 private:
  struct Example {
    RecordTag tag;
    size_t file;
    // The example's number in that file, from 1.
    int64_t number;
    bool chosen;
    std::optional<int64_t> day;
  };
  struct Waiting {
    std::string record;
    std::shared_ptr<const RecordParser> parser;
    Example example;
    RecentDays before;
  };

  bool WaitForInput(std::optional<int> milliseconds);
  // These three say whether they filled the chunk.
  bool TakeRecords(RecordChunk& chunk);
  bool DrainShuffler(RecordChunk& chunk);
  bool DrainWaiting(RecordChunk& chunk);
  bool IsFull(const RecordChunk& chunk) const;
  void Offer(std::string_view record, RecordChunk& chunk);
  void PlaceRun(RecordChunk& chunk);
  bool IsChosen(const Features::Head& head) const;
  // Judges the day of the first waiting example. Gives nothing until enough examples follow it.
  std::optional<DayVerdict> JudgeFirst() const;
  void Place(std::string_view record, const std::shared_ptr<const RecordParser>& parser,
             const Example& example, RecordChunk& chunk);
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

  // Chunks point to these.
  std::vector<std::string> names_;
  size_t file_;
  int64_t examples_of_file_ = 0;
  uint64_t holdout_shift_ = 0;
  std::unique_ptr<RecordReader> records_;
  int64_t bytes_of_earlier_files_ = 0;
  bool has_example_;
  bool has_chosen_example_;
  DataPosition position_;
  std::optional<Shuffler> shuffler_;
  // Every record is an example, and goes into the chunk at once.
  bool takes_all_;

  bool ends_days_;
  std::optional<int64_t> day_;
  // The day last judged, if more examples of it can change nothing and so need not wait.
  std::optional<int64_t> settled_day_;
  bool has_noted_disorder_ = false;
  // It covers only this file, as a resumed run reads no earlier one.
  RecentDays recent_days_;
  // An example that may begin a day waits here for a new chunk, and for later examples to confirm
  // its day.
  std::deque<Waiting> waiting_;
};

}  // namespace hedgerow
