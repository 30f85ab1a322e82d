#include "jobs/monitor/log_file.h"

#include <csignal>

#include "framework/base/error.h"

namespace hedgerow::jobs {
namespace {

std::string WholeLinesOf(const std::string& path) {
  constexpr int64_t kLongestLog = int64_t{1} << 30;
  if (LocalFileSystem().Stat(path).kind != FileInfo::Kind::kFile) return "";
  std::string text = ReadWholeFile(LocalFileSystem(), path, kLongestLog);
  text.resize(text.rfind('\n') + 1);
  return text;
}

}  // namespace

void LogFile::Append(std::string_view bytes) {
  if (failure_) return;
  // The file may be a pipe, whose reader may go away.
  const auto usual = std::signal(SIGPIPE, SIG_IGN);
  try {
    if (!file_) {
      const std::string earlier = keeps_lines_ ? WholeLinesOf(path_) : "";
      file_ = LocalFileSystem().Create(path_);
      Write(earlier);
    }
    Write(bytes);
  } catch (const Error& error) {
    failure_ = error.what();
    job_->Warn(StrCat("Warning: the run goes on without ", flag_, ": ", *failure_));
  }
  static_cast<void>(std::signal(SIGPIPE, usual));
}

void LogFile::Write(std::string_view bytes) {
  file_->WriteAt(size_, bytes);
  size_ += std::ssize(bytes);
}

void LogFile::RequireWhole() const {
  if (failure_) throw Error(StrCat(flag_, " is incomplete: ", *failure_));
}

}  // namespace hedgerow::jobs
