#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

struct ArrowArrayStream;

namespace hedgerow {
class Frame;
}  // namespace hedgerow

// The examples that a job reads, and what their columns are.
namespace hedgerow::jobs {

using Names = std::vector<std::string>;

// Examples on disk. What is left unset is worked out from the files.
struct Files {
  // Files, folders and patterns, or "-" for standard input.
  std::vector<std::string> paths;
  std::string format = {};
  std::string encoding = {};
  std::optional<bool> header = {};
  std::optional<char> separator = {};
  // '.' or ','.
  std::optional<char> decimal = {};
  int64_t max_bad_lines = 0;
  std::string cache = {};
  // A strptime pattern, such as "%d/%m/%Y %H:%M".
  std::string time_format = {};
};

// Text with few distinct values: each code is an index into `names`, or negative for no value.
struct Categories {
  std::vector<std::string> names;
  std::vector<int32_t> codes;
};

// It is read as the same column of a CSV file would be. NaN and "" are empty cells.
struct Column {
  std::string name;
  std::variant<std::vector<float>, std::vector<double>, std::vector<int64_t>, std::vector<uint64_t>,
               std::vector<std::string>, Categories>
      values;
};

// Examples in memory, in columns of equal length. A model finds its columns by name.
using Columns = std::vector<Column>;

// Any kind of examples. It copies Files, but only refers to Columns, which must outlive it.
class Data {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it only stands for its argument
  Data(Files files) : files_(std::move(files)) {}
  Data(const Columns& columns) : columns_(&columns) {}
  // NOLINTEND(google-explicit-constructor)

  explicit Data(std::shared_ptr<const Frame> frame) : frame_(std::move(frame)) {}
  // Takes the record batches of an Arrow C stream, without copying them, and releases the stream.
  static Data FromArrow(ArrowArrayStream& stream);

  // All but one of these are null.
  const Files* files() const { return columns_ == nullptr && !frame_ ? &files_ : nullptr; }
  const Columns* columns() const { return columns_; }
  const std::shared_ptr<const Frame>& frame() const { return frame_; }

 private:
  Files files_;
  const Columns* columns_ = nullptr;
  std::shared_ptr<const Frame> frame_;
};

// A side table, as for --join: each example gains the columns of the row that has its id.
struct SideData {
  Data table;
  // The examples' column with the ids.
  std::string key;
  // The table's, if it has another name.
  std::string table_key = {};
};

// What the columns are, as in docs/reference/schema.md. Those that nothing names are categorical.
struct Schema {
  // Columns' names, numbers from 1, or ranges of either.
  using Names = jobs::Names;

  Names label = {};
  Names dense = {};
  Names standardise = {};
  Names buckets = {};
  Names ignore = {};
  Names list = {};
  Names id = {};
  Names hour = {};
  Names weekday = {};
  Names time = {};
  Names weight = {};
  std::vector<Names> cross = {};
  std::map<std::string, Names> group = {};
  std::vector<std::string> positive = {};
  std::optional<double> positive_from = {};
  std::optional<double> negative_rate = {};
  // A schema's file, as for --schema. The other fields win over it.
  std::string file = {};
  Names categorical = {};

  bool operator==(const Schema&) const = default;
};

}  // namespace hedgerow::jobs
