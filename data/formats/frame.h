#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/source.h"

namespace hedgerow {

// Named columns in memory, which are read as a CSV file with the same cells would be.
class Frame : public Source {
 public:
  virtual const std::vector<std::string>& names() const = 0;
  virtual int64_t rows() const = 0;
  // A cell's text, which may lie in `scratch`. It is called from several threads at once.
  virtual std::string_view Text(size_t column, int64_t row, std::string& scratch) const = 0;

  // The frame must outlive the reader, whose positions count rows.
  std::unique_ptr<RecordReader> Open(const ReadRequest& request) const final;
  proto::DataSchema Describe(const FileOptions& options,
                             const std::vector<std::string>& expected) const final;
  // It is the same for any order of the rows and of the columns.
  uint64_t Fingerprint() const final;
};

// The entry of Dataset::files that reads the frame.
DataFile FileOfFrame(std::shared_ptr<const Frame> frame);

}  // namespace hedgerow
