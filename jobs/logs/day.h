#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "data/dataset.h"
#include "jobs/logs/stamps.h"

namespace hedgerow {

// One file of a day. It keeps track of how much of the file has been read.
class DayPart {
 public:
  // Opens the rows that follow `trained`, the log that the file has grown from, which may be null.
  // `info` is from before the file was read. Gives nothing if there is no example.
  static std::optional<DayPart> Open(const LogFile& file, const FileInfo& info,
                                     const proto::Log* trained, Dataset dataset);
  // Takes up a part of an interrupted day, in the file that now has it.
  DayPart(const LogFile& file, const FileInfo& info, const proto::OpenDay::Part& saved);

  const DataFile& file() const { return file_; }
  // It has no stamp if the file may have more rows than this part.
  const proto::Stamps::File& stamp() const { return stamp_; }
  // Describes the part as far as it has been read.
  proto::OpenDay::Part Describe() const;

  // Refuses a file that has been cut or written over since it was opened.
  void RequireUncut(FileSystem& file_system) const;
  // Gives the manifest's entry, once the day has been trained on.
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
  // The figures of the examples that an interrupted run has already trained on.
  proto::DayFigures figures = {};

  std::vector<DataFile> Files() const;
  proto::OpenDay Describe() const;
};

}  // namespace hedgerow
