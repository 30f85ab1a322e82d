#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "executor/batch_runner.h"
#include "jobs/logs/stamps.h"

namespace hedgerow {

// One file of a day, with the meter that follows its reading.
class DayPart {
 public:
  // The rows of a file after those of `trained`, the log that it has grown from, if any. `info` is
  // from before the file was read, and `source` says how to read it. Nothing if it has no example.
  static std::optional<DayPart> Open(const LogFile& file, const FileInfo& info,
                                     const proto::Log* trained, Dataset source);
  // Takes up a part of an interrupted day, in the file that now has it.
  DayPart(const LogFile& file, const FileInfo& info, const proto::OpenDay::Part& saved);

  const DataFile& file() const { return file_; }
  // It has no stamp if the file may have more rows than this part.
  const proto::Stamps::File& stamp() const { return stamp_; }
  // As far as it has been read.
  proto::OpenDay::Part Describe() const;

  // Refuses a file that has been cut or written over since it was opened.
  void RequireUncut(FileSystem& file_system) const;
  // Once the day has been trained on.
  proto::Log Finish(FileSystem& file_system) const;

 private:
  DataFile file_;
  FileInfo info_;
  proto::OpenDay::Part opened_;
  proto::Stamps::File stamp_;
};

// What `daily` trains on at once.
struct Day {
  std::vector<DayPart> parts = {};
  // As in proto::OpenDay.
  bool late = false;
  // Of what an interrupted run has trained on.
  proto::DayFigures figures = {};

  std::vector<DataFile> Files() const;
  proto::OpenDay Describe() const;
};

}  // namespace hedgerow
