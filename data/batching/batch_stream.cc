#include "data/batching/batch_stream.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "data/batching/chunk_reader.h"
#include "data/features/schema_check.h"
#include "data/formats/notation_scan.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/file_format.h"
#include "framework/profile/profile.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// A background thread waits this long for a pipe, which is enough for a busy writer to refill it.
constexpr int kBackgroundWaitMilliseconds = 2;

ReadOptions Checked(ReadOptions options, const proto::DataSchema& schema) {
  Require(options.batch_size >= 1 && options.batch_size <= limits::kBatchSize, "the batch size is ",
          options.batch_size, ", and must be between 1 and ", limits::kBatchSize);
  if (options.share.rank < 0 || options.share.rank >= options.share.ranks) {
    throw Error(StrCat("there is no rank ", options.share.rank, " among ", options.share.ranks));
  }
  FormatNamed(schema.format());
  for (const proto::DataSchema::Column& column : schema.column()) {
    Require(!NeedsFitting(column), "the schema's column ", Quoted{column.name()},
            " has not been fitted");
  }
  return options;
}

void ParseChunk(const RecordChunk& chunk, BatchShare share, BatchBuilder& builder, Batch& batch) {
  const int64_t whole = std::ssize(chunk.records());
  const std::span<const RecordChunk::Record> records =
      chunk.records().first(share.End(whole)).subspan(share.Begin(whole));
  builder.Begin(std::ssize(records), batch);
  for (const RecordChunk::Record& record : records) {
    try {
      record.tag.parser->Parse(record.text, builder);
    } catch (const InputError&) {
      RethrowWithContext(record.tag.Place());
    }
  }
  builder.Finish();
  batch.whole_examples = whole;
  batch.day = chunk.day;
}

// With a cache, one rank may have a record packed while another has its text.
uint64_t DigestOf(const RecordChunk& chunk, const ReadOptions& options) {
  if (options.share.ranks == 1 || !options.files.cache.empty()) return 0;
  uint64_t digest = 0;
  for (const RecordChunk::Record& record : chunk.records())
    digest = 31 * digest + checkpoint::Checksum(record.text);
  return digest;
}

}  // namespace

// One thread at a time reads a chunk of records, and then parses it while another reads the next.
class BatchStream::Pipeline {
 public:
  Pipeline(FileSystem& file_system, std::vector<DataFile> files, const proto::DataSchema& schema,
           ReadOptions options, std::span<Batch> slots, std::function<void(size_t)> prepare)
      : schema_(schema),
        options_(Checked(std::move(options), schema)),
        features_(schema, options_, ScanNotations(file_system, files, schema, options_)),
        reader_(file_system, std::move(files), schema_, features_, options_),
        builders_(slots.size(), BatchBuilder(features_)),
        slots_(slots),
        prepare_(std::move(prepare)),
        fraction_(reader_.Fraction()),
        position_(options_.start),
        outcomes_(slots.size()),
        chunks_(slots.size()) {
    if (slots.empty()) throw Error("a stream of batches needs at least one slot");
    for (RecordChunk& chunk : chunks_) free_chunks_.push_back(&chunk);
  }
  ~Pipeline() { stopping_ = true; }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  std::optional<size_t> Next() {
    const Timed timed(Stage::kWaitForBatch);
    if (options_.stopped()) return std::nullopt;
    Lock lock(mutex_);
    released_ = returned_;
    const size_t slot = returned_ % slots_.size();
    Outcome& outcome = outcomes_[slot];
    StartJobs(lock);
    while (!outcome.done) {
      if (finished_ && claimed_ == returned_) return std::nullopt;
      // Only the batch that is wanted now is worth waiting for a pipe.
      const std::optional<int> wait = claimed_ == returned_ ? std::nullopt : std::optional(0);
      if (!reading_ && HasRoom() && Produce(lock, wait)) continue;
      if (options_.stopped()) return std::nullopt;
      if (!outcome.done) changed_.wait(lock);
    }
    // Ctrl-C also kills the writer of a pipe, which may leave half a line.
    if (options_.stopped()) return std::nullopt;
    if (outcome.error) std::rethrow_exception(outcome.error);
    fraction_ = outcome.fraction;
    position_ = outcome.position;
    outcome.done = false;
    ++returned_;
    return slot;
  }

  std::optional<double> fraction() const { return fraction_; }
  DataPosition position() const { return position_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Progress = ChunkReader::Progress;

  struct Outcome {
    bool done = false;
    std::exception_ptr error;
    std::optional<double> fraction;
    DataPosition position;
  };

  bool HasRoom() const { return !stopping_ && !finished_ && claimed_ < released_ + slots_.size(); }

  void StartJobs(Lock& lock) {
    if (!HasRoom()) return;
    const size_t free_slots = released_ + slots_.size() - claimed_;
    const size_t wanted = std::min<size_t>(cpu::CurrentThreads() - 1, free_slots);
    const size_t missing = wanted - std::min(wanted, jobs_);
    jobs_ += missing;
    lock.unlock();
    for (size_t i = 0; i < missing; ++i) background_.Start();
    lock.lock();
  }

  void RunJob() {
    const Timed timed(Stage::kWaitToRead);
    Lock lock(mutex_);
    do {
      lock.unlock();
      reader_.Help();
      lock.lock();
      changed_.wait(lock, [&] { return !reading_ || !HasRoom(); });
    } while (HasRoom() && Produce(lock, kBackgroundWaitMilliseconds));
    --jobs_;
  }

  // Reads and parses the next batch, unlocking for both. Returns false if a pipe stalled, and
  // leaves the records read so far to the next caller.
  bool Produce(Lock& lock, std::optional<int> wait_milliseconds) {
    RecordChunk& chunk = unfinished_chunk_ != nullptr ? *unfinished_chunk_ : TakeFreeChunk();
    Outcome outcome;
    reading_ = true;
    lock.unlock();
    const Progress progress = Read(chunk, wait_milliseconds, outcome);
    lock.lock();
    reading_ = false;
    changed_.notify_all();
    unfinished_chunk_ = &chunk;
    if (progress == Progress::kStalled) return false;
    finished_ = progress == Progress::kEnded;
    if (chunk.records().empty() && !outcome.error) return true;

    unfinished_chunk_ = nullptr;
    const size_t slot = claimed_++ % slots_.size();
    lock.unlock();
    Parse(chunk, slot, outcome);
    lock.lock();
    free_chunks_.push_back(&chunk);
    outcomes_[slot] = std::move(outcome);
    changed_.notify_all();
    return true;
  }

  // Takes the chunk that was freed last, which is the likeliest to be in the processor's cache.
  RecordChunk& TakeFreeChunk() {
    RecordChunk& chunk = *free_chunks_.back();
    free_chunks_.pop_back();
    chunk.Clear();
    return chunk;
  }

  Progress Read(RecordChunk& chunk, std::optional<int> wait_milliseconds, Outcome& outcome) {
    const Timed timed(Stage::kRead);
    try {
      Progress progress = Progress::kPartial;
      while (progress == Progress::kPartial) {
        progress = stopping_ ? Progress::kStalled : reader_.Advance(chunk, wait_milliseconds);
      }
      outcome.fraction = reader_.Fraction();
      outcome.position = reader_.position();
      return progress;
    } catch (...) {
      outcome.error = std::current_exception();
      return Progress::kEnded;
    }
  }

  // Records that were read before an error are parsed too, as a fault among them comes first.
  // Every rank meets such an error, so each looks for that fault in all shares.
  void Parse(const RecordChunk& chunk, size_t slot, Outcome& outcome) {
    const Timed timed(Stage::kParse);
    try {
      const BatchShare share = outcome.error ? BatchShare() : options_.share;
      ParseChunk(chunk, share, builders_[slot], slots_[slot]);
      slots_[slot].digest = DigestOf(chunk, options_);
      if (!outcome.error) prepare_(slot);
    } catch (...) {
      outcome.error = std::current_exception();
    }
    outcome.done = true;
  }

  proto::DataSchema schema_;
  ReadOptions options_;
  Features features_;
  ChunkReader reader_;                  // only for the thread that set reading_, except Help
  std::vector<BatchBuilder> builders_;  // one for each slot
  std::span<Batch> slots_;
  std::function<void(size_t)> prepare_;
  std::optional<double> fraction_;
  DataPosition position_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;  // guards the members from here to jobs_
  std::condition_variable changed_;
  std::vector<Outcome> outcomes_;
  std::vector<RecordChunk> chunks_;
  std::vector<RecordChunk*> free_chunks_;
  RecordChunk* unfinished_chunk_ = nullptr;
  bool reading_ = false;
  bool finished_ = false;
  // Counts of batches: those read, those given to the caller, and those that it is done with.
  size_t claimed_ = 0;
  size_t returned_ = 0;
  size_t released_ = 0;
  size_t jobs_ = 0;

  const std::function<void()> job_ = [this] { RunJob(); };
  cpu::BackgroundJob background_{job_};  // last, so that its jobs end before the rest is destroyed
};

BatchStream::BatchStream(FileSystem& file_system, std::vector<DataFile> files,
                         const proto::DataSchema& schema, ReadOptions options,
                         std::span<Batch> slots, std::function<void(size_t slot)> prepare)
    : pipeline_(std::make_unique<Pipeline>(file_system, std::move(files), schema,
                                           std::move(options), slots, std::move(prepare))) {}

BatchStream::~BatchStream() = default;

std::optional<size_t> BatchStream::Next() { return pipeline_->Next(); }

std::optional<double> BatchStream::Fraction() const { return pipeline_->fraction(); }

DataPosition BatchStream::position() const { return pipeline_->position(); }

}  // namespace hedgerow
