#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/file_system.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {

// A file that grows while a run goes on, and whose failure never stops the run: it warns, and takes
// no more. The first Append replaces what was there, so a run that is refused changes nothing.
class LogFile {
 public:
  // With `keeps_lines`, it goes on after the whole lines that the file already has.
  LogFile(Job& job, const char* flag, std::string path, bool keeps_lines)
      : job_(&job), flag_(flag), path_(std::move(path)), keeps_lines_(keeps_lines) {}

  void Append(std::string_view bytes);
  bool is_begun() const { return file_ != nullptr; }
  // Throws the failure, if there was one.
  void RequireWhole() const;

 private:
  void Write(std::string_view bytes);

  Job* job_;
  const char* flag_;
  std::string path_;
  bool keeps_lines_;
  std::unique_ptr<WritableFile> file_;
  int64_t size_ = 0;
  std::optional<std::string> failure_;
};

// The bytes of TensorBoard's event files: TFRecords that each hold an Event message.

struct Scalar {
  // Valid UTF-8, such as "eval/auc".
  std::string tag;
  double value = 0;
};

// A unique name that sorts after those of earlier runs.
std::string NewEventFileName();
// The record that starts a file.
std::string VersionRecord();
std::string ScalarsRecord(uint64_t step, const std::vector<Scalar>& scalars);

}  // namespace hedgerow::jobs
