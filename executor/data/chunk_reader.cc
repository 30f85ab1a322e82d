#include "executor/data/chunk_reader.h"

#include <algorithm>

#include "framework/error.h"
#include "framework/limits.h"

namespace hedgerow {

ChunkReader::ChunkReader(FileSystem& file_system, std::vector<DataFile> files, LineFormat& format,
                         const ReadOptions& options)
    : file_system_(&file_system),
      files_(std::move(files)),
      format_(&format),
      options_(options),
      names_(files_.size()),
      file_(static_cast<size_t>(options.start.file)),
      has_example_(options.start != DataPosition()) {
  Require(!files_.empty(), "no data files were given");
  Require(file_ <= files_.size(), "there is no data file number ", options.start.file + 1);
  for (size_t i = 0; i < file_; ++i) bytes_of_earlier_files_ += files_[i].size.value_or(0);
  for (const DataFile& file : files_) {
    total_bytes_ =
        total_bytes_ && file.size ? std::optional(*total_bytes_ + *file.size) : std::nullopt;
  }
}

ChunkReader::Progress ChunkReader::Advance(LineChunk& chunk, std::optional<int> wait_milliseconds) {
  if (!lines_) {
    if (file_ == files_.size()) {
      RequireAnExample();
      return Progress::kEnded;
    }
    // Opening a named pipe waits for its writer.
    if (wait_milliseconds && !files_[file_].size) return Progress::kStalled;
    names_[file_] =
        lines_.emplace(*file_system_, files_[file_].path, limits::kDataLineBytes).name();
    format_->BeginFile();
  }
  if (TakeLines(chunk)) return Progress::kFull;
  if (lines_->ended()) {
    bytes_of_earlier_files_ += lines_->position();
    lines_.reset();
    ++file_;
    examples_of_file_ = 0;
  } else {
    if (!WaitForInput(wait_milliseconds)) return Progress::kStalled;
    lines_->Refill();
  }
  return Progress::kPartial;
}

bool ChunkReader::WaitForInput(std::optional<int> milliseconds) {
  constexpr int kMillisecondsBetweenChecks = 100;
  if (milliseconds) return lines_->WaitReadable(*milliseconds);
  while (options_.stop != nullptr && !lines_->WaitReadable(kMillisecondsBetweenChecks)) {
    if (options_.stopped()) return false;
  }
  return true;
}

bool ChunkReader::TakeLines(LineChunk& chunk) {
  const int64_t skipped = position().file == options_.start.file ? options_.start.examples : 0;
  while (std::ssize(chunk.lines()) < options_.batch_size) {
    const std::optional<std::string_view> line = lines_->Take();
    if (!line) return false;
    if (const int32_t layout = format_->Screen(*line); layout != LineFormat::kNoExample) {
      if (examples_of_file_++ >= skipped)
        chunk.Add(*line, layout, names_[file_], lines_->line_number());
      has_example_ = true;
    }
  }
  return true;
}

void ChunkReader::RequireAnExample() const {
  if (has_example_) return;
  Require(files_.size() > 1, names_.front(), " holds no examples");
  Refuse("the ", files_.size(), " files from ", names_.front(), " to ", names_.back(),
         " hold no examples");
}

std::optional<double> ChunkReader::Fraction() const {
  if (!total_bytes_) return std::nullopt;
  const int64_t bytes = bytes_of_earlier_files_ + (lines_ ? lines_->position() : 0);
  // A file may have grown since it was listed.
  const int64_t total = std::max({*total_bytes_, bytes, int64_t{1}});
  return static_cast<double>(bytes) / static_cast<double>(total);
}

}  // namespace hedgerow
