#include "data/batching/chunk_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "data/features/timestamp.h"
#include "data/formats/row_scan.h"
#include "framework/base/error.h"
#include "kernels/math/random.h"

namespace hedgerow {

ChunkReader::ChunkReader(FileSystem& file_system, std::vector<DataFile> files,
                         const proto::DataSchema& schema, const Features& features,
                         const ReadOptions& options)
    : file_system_(&file_system),
      files_(std::move(files)),
      schema_(&schema),
      features_(&features),
      options_(&options),
      filter_(features, options.files),
      names_(files_.size()),
      file_(static_cast<size_t>(options.start.file)),
      has_example_(options.start.file > 0 || options.start.examples > 0),
      has_chosen_example_(has_example_),
      position_(options.start),
      takes_all_(!filter_.active() && options.sampling.shuffle_buffer == 0 &&
                 options.sampling.holdout == 0 && !options.sampling.only_held_out),
      ends_days_(features.has_time() && options.purpose == Purpose::kTraining),
      day_(ends_days_ ? options.latest_day : std::nullopt) {
  Require(!files_.empty(), "no data files were given");
  Require(file_ <= files_.size(), "there is no data file number ", options.start.file + 1);
  for (size_t i = 0; i < file_; ++i) bytes_of_earlier_files_ += files_[i].size.value_or(0);
  for (const DataFile& file : files_) {
    total_bytes_ =
        total_bytes_ && file.size ? std::optional(*total_bytes_ + *file.size) : std::nullopt;
  }
  if (!options.wants_cells && (!options.files.cache.empty() || options.files.max_bad_lines > 0))
    cache_.emplace(options);
  if (options.sampling.shuffle_buffer > 0) {
    Require(!ends_days_,
            "a time column ends the days in the order of the files, so they cannot be shuffled; "
            "give --shuffle_buffer=0");
    shuffler_.emplace(options.sampling.shuffle_buffer, position_.shuffle_seed, position_.examples);
  }
}

ChunkReader::Progress ChunkReader::Advance(RecordChunk& chunk,
                                           std::optional<int> wait_milliseconds) {
  if (!records_) {
    if (file_ == files_.size()) {
      if (DrainWaiting(chunk)) return Progress::kFull;
      filter_.Report();
      RequireAnExample();
      return DrainShuffler(chunk) ? Progress::kFull : Progress::kEnded;
    }
    // Opening a named pipe waits for its writer.
    if (wait_milliseconds && !files_[file_].size) return Progress::kStalled;
    OpenFile();
  }
  if (TakeRecords(chunk)) return Progress::kFull;
  if (records_->ended()) {
    bytes_of_earlier_files_ += records_->position();
    records_.reset();
    ++file_;
    examples_of_file_ = 0;
    recent_days_ = {};
  } else {
    if (!WaitForInput(wait_milliseconds)) return Progress::kStalled;
    records_->Refill();
  }
  return Progress::kPartial;
}

void ChunkReader::OpenFile() {
  const DataFile& file = files_[file_];
  const bool training = options_->purpose == Purpose::kTraining || options_->sampling.holdout > 0;
  const ReadRequest request = {*schema_,        features_->sources(),
                               options_->files, options_->peeks ? Access::kPeek : Access::kRead,
                               features_,       training};
  holdout_shift_ = HoldoutShift(*file_system_, file, *schema_, options_->files, options_->sampling);
  if (cache_ && !file.source) records_ = cache_->Open({request, *file_system_, file});
  if (!records_) records_ = MakeSource(*file_system_, file)->Open(request);
  names_[file_] = records_->name();
}

bool ChunkReader::WaitForInput(std::optional<int> milliseconds) {
  constexpr int kMillisecondsBetweenChecks = 100;
  if (milliseconds) return records_->WaitReadable(*milliseconds);
  while (options_->stop != nullptr && !records_->WaitReadable(kMillisecondsBetweenChecks)) {
    if (options_->stopped()) return false;
  }
  return true;
}

bool ChunkReader::IsFull(const RecordChunk& chunk) const {
  return std::ssize(chunk.records()) >= options_->batch_size;
}

bool ChunkReader::TakeRecords(RecordChunk& chunk) {
  const int64_t skipped_lines = files_[file_].skipped_lines;
  while (!(waiting_.empty() ? IsFull(chunk) : DrainWaiting(chunk))) {
    const std::optional<std::string_view> record = records_->Take();
    if (!record) return false;
    if (skipped_lines > 0 && records_->number() <= skipped_lines) continue;
    Offer(*record, chunk);
    if (takes_all_ && !IsFull(chunk)) PlaceRun(chunk);
  }
  return true;
}

// Call it after Offer. It does the same for the lines that follow, as far as they need no look.
void ChunkReader::PlaceRun(RecordChunk& chunk) {
  // The record just offered may have come before the start.
  if (position_.file == options_->start.file && position_.examples <= options_->start.examples)
    return;
  const LineRun run = records_->TakeRun(options_->batch_size - std::ssize(chunk.records()));
  const int64_t lines = std::ssize(run.ends);
  if (lines == 0) return;
  chunk.AddRun(run, {records_->parser().get(), &names_[file_], records_->number() - lines + 1});
  position_.examples = examples_of_file_ += lines;
}

void ChunkReader::Offer(std::string_view record, RecordChunk& chunk) {
  const std::shared_ptr<const RecordParser>& parser = records_->parser();
  const RecordTag tag = {parser.get(), &names_[file_], records_->number()};
  const std::optional<Features::Head> head = filter_.Check(record, tag);
  if (!head) return;
  has_example_ = true;
  // An example is counted even if its time is later refused, so that the holdout does not shift.
  ++examples_of_file_;
  const Example example = {tag, file_, examples_of_file_, IsChosen(*head),
                           ends_days_ ? head->day : std::nullopt};
  const bool is_ahead = static_cast<int64_t>(file_) > options_->start.file ||
                        example.number > options_->start.examples;
  if (shuffler_) {
    has_chosen_example_ |= example.chosen;
    if (example.chosen) shuffler_->Add(record, tag, parser, chunk);
  } else if (is_ahead && waiting_.empty() && (!example.day || example.day == settled_day_)) {
    Place(record, parser, example, chunk);
  } else if (is_ahead) {
    waiting_.push_back({std::string(record), parser, example, recent_days_});
  }
  if (example.day) recent_days_.Add(*example.day);
}

// Saved positions depend on this draw, so it must not change.
bool ChunkReader::IsChosen(const Features::Head& head) const {
  if (!options_->sampling.Takes(examples_of_file_, holdout_shift_)) return false;
  if (features_->kept_share() == 1 || !head.negative) return true;
  const uint64_t bits =
      math::RandomStream(position_.shuffle_seed).Fork(file_).Bits(examples_of_file_);
  return static_cast<double>(bits) * 0x1p-64 < features_->kept_share();
}

bool ChunkReader::DrainWaiting(RecordChunk& chunk) {
  for (; !waiting_.empty() && !IsFull(chunk); waiting_.pop_front()) {
    const std::optional<DayVerdict> verdict = JudgeFirst();
    if (!verdict) return false;
    const Example& example = waiting_.front().example;
    const auto complaint = [&](const char* fault) {
      return StrCat("the time is on ", DateOf(example.day.value_or(0)), fault);
    };
    if (verdict == DayVerdict::kLoneLeap) {
      filter_.SkipBadLine(
          example.tag,
          complaint(
              ", a lone leap away from the times around it (mend it, or sort the log by time)"));
      continue;
    }
    if (verdict == DayVerdict::kOutOfOrder && !std::exchange(has_noted_disorder_, true)) {
      options_->files.Note("Warning: " + example.tag.Place() + ": " +
                           complaint(", days out of order; such examples count as of "
                                     "the current day."));
    }
    if (verdict == DayVerdict::kBeginsDay && example.chosen) {
      if (!chunk.records().empty()) return true;
      day_ = example.day;
    }
    const bool is_settled = example.day && JudgeAlone(*example.day, day_) && example.day <= day_;
    settled_day_ = is_settled ? example.day : std::nullopt;
    Place(waiting_.front().record, waiting_.front().parser, example, chunk);
  }
  return IsFull(chunk);
}

std::optional<DayVerdict> ChunkReader::JudgeFirst() const {
  // Bounds the memory where few examples have a time.
  constexpr size_t kMostWaiting = 1024;
  const std::optional<int64_t> day = waiting_.front().example.day;
  if (!day) return DayVerdict::kSameDay;
  if (const std::optional<DayVerdict> verdict = JudgeAlone(*day, day_)) return verdict;
  std::array<int64_t, kDayWitnesses> after{};
  size_t count = 0;
  for (size_t i = 1; i < waiting_.size() && count < after.size(); ++i) {
    if (const std::optional<int64_t> later = waiting_[i].example.day) after[count++] = *later;
  }
  if (count < after.size() && waiting_.size() < kMostWaiting && file_ < files_.size()) {
    return std::nullopt;
  }
  return JudgeAmong(*day, day_, waiting_.front().before, std::span(after).first(count));
}

void ChunkReader::Place(std::string_view record, const std::shared_ptr<const RecordParser>& parser,
                        const Example& example, RecordChunk& chunk) {
  if (!example.chosen) return;
  has_chosen_example_ = true;
  chunk.Add(record, example.tag);
  chunk.Keep(parser);
  chunk.day = day_;
  position_.file = static_cast<int64_t>(example.file);
  position_.examples = example.number;
}

bool ChunkReader::DrainShuffler(RecordChunk& chunk) {
  while (!IsFull(chunk)) {
    if (!shuffler_ || !shuffler_->Drain(chunk)) return false;
  }
  return true;
}

DataPosition ChunkReader::position() const {
  if (!shuffler_) return position_;
  return {position_.file, shuffler_->drawn(), position_.shuffle_seed};
}

void ChunkReader::RequireAnExample() const {
  if (has_chosen_example_ || options_->sampling.may_be_empty) return;
  Require(!has_example_ || options_->sampling.holdout > 0, "negative_rate leaves no examples");
  Require(!has_example_, "there are too few examples to hold out ", options_->sampling.holdout,
          " of them: ", options_->sampling.only_held_out ? "none is held out" : "none is left");
  Require(!filter_.has_skipped_any(), names_.front(),
          files_.size() > 1 ? " and the other files hold" : " holds",
          " no examples but bad lines and those of weight 0");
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
