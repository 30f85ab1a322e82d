#pragma once

#include <string_view>

namespace hedgerow {

class BatchBuilder;
class Row;

// Reads the records of one layout, such as the lines under one header. It is called from several
// threads at once. A record is followed by cpu::kTextPadding readable bytes. A bad one is refused
// with its column and value; the caller adds the file and the line.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  // Fills a clear row.
  virtual void Split(std::string_view record, Row& row) const = 0;
  // The same, but it may leave out all but the label, the weight and the time.
  virtual void SplitHead(std::string_view record, Row& row) const { Split(record, row); }
  // Adds the example to a batch. By default, through Split.
  virtual void Parse(std::string_view record, BatchBuilder& builder) const;
};

}  // namespace hedgerow
