#include "executor/data/chunk_reader.h"

#include <algorithm>

#include "framework/error.h"
#include "framework/limits.h"

namespace hedgerow {

ChunkReader::ChunkReader(FileSystem& file_system, std::vector<DataFile> files, LineFormat& format,
                         int64_t chunk_lines)
    : file_system_(&file_system),
      files_(std::move(files)),
      format_(&format),
      chunk_lines_(chunk_lines),
      names_(files_.size()) {
  Require(!files_.empty(), "no data files were given");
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
  } else {
    if (wait_milliseconds && !lines_->WaitReadable(*wait_milliseconds)) return Progress::kStalled;
    lines_->Refill();
  }
  return Progress::kPartial;
}

bool ChunkReader::TakeLines(LineChunk& chunk) {
  while (std::ssize(chunk.lines()) < chunk_lines_) {
    const std::optional<std::string_view> line = lines_->Take();
    if (!line) return false;
    if (const int32_t layout = format_->Screen(*line); layout != LineFormat::kNoExample) {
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
