#pragma once

#include "data/columns/column_records.h"

namespace hedgerow {

// Named columns in memory. It copies no values, and can be read any number of times.
class Frame final : public Source {
 public:
  // One column, or with a struct several, in one or more pieces of the same type. A struct with no
  // name gives its members' names as they are.
  struct Chunks {
    std::string name;
    std::vector<Array> arrays;
  };

  // Refuses columns that make no table.
  explicit Frame(std::vector<Chunks> columns);

  int64_t rows() const { return rows_; }

  // The frame must outlive the reader, whose positions count rows.
  std::unique_ptr<RecordReader> Open(const ReadRequest& request) const override;
  proto::DataSchema Describe(const FileOptions& options,
                             const std::vector<std::string>& expected) const override;
  // It is the same for any order of the rows and of the columns.
  uint64_t Fingerprint() const override;

 private:
  class Reader;

  void CutIntoBatches(const std::vector<std::vector<TypedColumn>>& pieces);

  std::vector<Chunks> chunks_;
  // There is at least one, and each has all columns.
  std::vector<ColumnBatch> batches_;
  int64_t rows_ = 0;
};

// The entry of Dataset::files that reads the frame.
DataFile FileOfFrame(std::shared_ptr<const Frame> frame);

}  // namespace hedgerow
