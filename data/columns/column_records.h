#pragma once

#include <array>

#include "data/columns/typed_column.h"
#include "data/source.h"
#include "kernels/cpu/text_scan.h"

// Reading typed columns as examples, for frames and Parquet alike.
namespace hedgerow {

// Some rows, as columns of equal length.
struct ColumnBatch {
  int64_t rows = 0;
  std::vector<TypedColumn> columns = {};
  // Keeps what the columns view alive.
  std::shared_ptr<const void> memory = nullptr;
};

// pandas gives Arrow an index that has no name as a column, which is no feature.
inline bool IsUnnamedIndex(const TypedColumn& column) {
  return column.name().starts_with("__index_level_");
}

// Gives a schema the names of the columns, and has it ignore those that cannot be read. It warns of
// these, unless the user has mentioned them in `expected`.
void DescribeColumns(const std::string& source, std::span<const TypedColumn> columns,
                     const FileOptions& options, const std::vector<std::string>& expected,
                     proto::DataSchema& schema);

// A record is only the number of a row in its parser's batch, so that the threads that parse do all
// the work on the values.
class ColumnRecords : public RecordReader {
 public:
  std::optional<std::string_view> Take() final;
  const std::shared_ptr<const RecordParser>& parser() const final { return parser_; }
  const std::string& name() const final { return name_; }
  int64_t number() const final { return number_; }

 protected:
  // `columns` gives the names and types. Refuses them if they lack what the request needs.
  ColumnRecords(std::string name, std::span<const TypedColumn> columns, const ReadRequest& request);

  // The places among all columns of those that are read, in rising order.
  const std::vector<size_t>& wanted() const { return wanted_; }
  // Goes on with this batch, which has only the wanted columns. `salt` is part of each record, for
  // those who hash records to tell sources apart.
  void Begin(ColumnBatch batch, uint64_t salt = 0);
  bool is_used_up() const { return next_ == rows_; }

 private:
  struct Plan;
  class Parser;

  std::string name_;
  std::vector<size_t> wanted_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const RecordParser> parser_;
  int64_t rows_ = 0;
  int64_t next_ = 0;
  int64_t number_ = 0;
  size_t record_bytes_ = 0;
  std::array<char, 2 * sizeof(int64_t) + cpu::kTextPadding> record_{};
};

}  // namespace hedgerow
