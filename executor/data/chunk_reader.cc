#include "executor/data/chunk_reader.h"

#include <algorithm>

#include "framework/error.h"
#include "kernels/math/hash.h"

namespace hedgerow {
namespace {

// Multiples of the golden ratio spread evenly and have no period, so even a short or a sorted file
// gives its due share. Frozen: a saved position depends on it.
bool IsHeldOut(int64_t number, double share) {
  return static_cast<double>(static_cast<uint64_t>(number) * math::kGoldenStride) * 0x1p-64 < share;
}

}  // namespace

ChunkReader::ChunkReader(FileSystem& file_system, std::vector<DataFile> files, RecordFormat& format,
                         const ReadOptions& options)
    : file_system_(&file_system),
      files_(std::move(files)),
      format_(&format),
      options_(options),
      names_(files_.size()),
      file_(static_cast<size_t>(options.start.file)),
      has_example_(options.start.file > 0 || options.start.examples > 0),
      has_chosen_example_(has_example_),
      position_(options.start) {
  Require(!files_.empty(), "no data files were given");
  Require(file_ <= files_.size(), "there is no data file number ", options.start.file + 1);
  for (size_t i = 0; i < file_; ++i) bytes_of_earlier_files_ += files_[i].size.value_or(0);
  for (const DataFile& file : files_) {
    total_bytes_ =
        total_bytes_ && file.size ? std::optional(*total_bytes_ + *file.size) : std::nullopt;
  }
  if (options.sampling.shuffle_buffer > 0) {
    shuffler_.emplace(options.sampling.shuffle_buffer, position_.shuffle_seed, position_.examples);
  }
}

ChunkReader::Progress ChunkReader::Advance(RecordChunk& chunk,
                                           std::optional<int> wait_milliseconds) {
  if (!records_) {
    if (file_ == files_.size()) {
      RequireAnExample();
      return DrainShuffler(chunk) ? Progress::kFull : Progress::kEnded;
    }
    // Opening a named pipe waits for its writer.
    if (wait_milliseconds && !files_[file_].size) return Progress::kStalled;
    records_ = format_->Open(*file_system_, files_[file_].path);
    names_[file_] = records_->name();
  }
  if (TakeRecords(chunk)) return Progress::kFull;
  if (records_->ended()) {
    bytes_of_earlier_files_ += records_->position();
    records_.reset();
    ++file_;
    examples_of_file_ = 0;
  } else {
    if (!WaitForInput(wait_milliseconds)) return Progress::kStalled;
    records_->Refill();
  }
  return Progress::kPartial;
}

bool ChunkReader::WaitForInput(std::optional<int> milliseconds) {
  constexpr int kMillisecondsBetweenChecks = 100;
  if (milliseconds) return records_->WaitReadable(*milliseconds);
  while (options_.stop != nullptr && !records_->WaitReadable(kMillisecondsBetweenChecks)) {
    if (options_.stopped()) return false;
  }
  return true;
}

bool ChunkReader::TakeRecords(RecordChunk& chunk) {
  while (std::ssize(chunk.records()) < options_.batch_size) {
    const std::optional<std::string_view> record = records_->Take();
    if (!record) return false;
    const int32_t layout = format_->Screen(*record);
    if (layout != RecordFormat::kNoExample) Offer(*record, layout, chunk);
  }
  return true;
}

void ChunkReader::Offer(std::string_view record, int32_t layout, RecordChunk& chunk) {
  const Sampling& sampling = options_.sampling;
  has_example_ = true;
  ++examples_of_file_;
  const bool held_out = sampling.holdout > 0 && IsHeldOut(examples_of_file_, sampling.holdout);
  if (held_out != sampling.only_held_out) return;
  has_chosen_example_ = true;
  const RecordTag tag = {layout, &names_[file_], records_->number()};
  const auto file = static_cast<int64_t>(file_);
  if (shuffler_) {
    shuffler_->Add(record, tag, chunk);
  } else if (file > position_.file || examples_of_file_ > position_.examples) {
    chunk.Add(record, tag);
    position_ = {file, examples_of_file_};
  }
}

bool ChunkReader::DrainShuffler(RecordChunk& chunk) {
  while (std::ssize(chunk.records()) < options_.batch_size) {
    if (!shuffler_ || !shuffler_->Drain(chunk)) return false;
  }
  return true;
}

DataPosition ChunkReader::position() const {
  if (!shuffler_) return position_;
  return {position_.file, shuffler_->drawn(), position_.shuffle_seed};
}

void ChunkReader::RequireAnExample() const {
  if (has_chosen_example_) return;
  Require(!has_example_, "there are too few examples to hold out ", options_.sampling.holdout,
          " of them: ", options_.sampling.only_held_out ? "none is held out" : "none is left");
  Require(files_.size() > 1, names_.front(), " holds no examples");
  Refuse("the ", files_.size(), " files from ", names_.front(), " to ", names_.back(),
         " hold no examples");
}

std::optional<double> ChunkReader::Fraction() const {
  if (!total_bytes_) return std::nullopt;
  const int64_t bytes = bytes_of_earlier_files_ + (records_ ? records_->position() : 0);
  // A file may have grown since it was listed.
  const int64_t total = std::max({*total_bytes_, bytes, int64_t{1}});
  const double read = static_cast<double>(bytes) / static_cast<double>(total);
  if (!shuffler_ || shuffler_->held() == 0) return read;
  const auto drawn = static_cast<double>(shuffler_->drawn());
  return read * drawn / (drawn + static_cast<double>(shuffler_->held()));
}

}  // namespace hedgerow
