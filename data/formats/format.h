#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/column_index.h"
#include "data/file_list.h"
#include "data/read_options.h"
#include "data/source.h"

namespace hedgerow {

class Features;

namespace proto {
class DataSchema;
}  // namespace proto

// A file to read, and what for. What it refers to outlives the reader and its parsers.
struct FileRequest {
  FileSystem& file_system;
  const DataFile& file;
  // It has no `column` yet while a new model's file is being sampled.
  const proto::DataSchema& schema;
  const ColumnIndex& sources;
  const FileOptions& options;
  Access access = Access::kRead;
  // What the rows are for. Null if the caller takes them as rows, and so wants all their columns.
  const Features* features = nullptr;
  // It is among a run's training files, even if only its held-out examples are read.
  bool training = false;
};

// A kind of data file. format.cc lists them all.
struct DataFormat {
  enum class Family : uint8_t {
    // Named columns, the same for all examples. A model of one such format reads the others too.
    kTable,
    // An example lists the slots that it has, so a later one may bring a new slot.
    kOpenSlots,
    // Slots in a fixed order.
    kFixedSlots,
    kImages,
  };

  // As in --format and in a schema.
  std::string_view name;
  Family family;
  // From the start of a file, once decompressed: its first bytes, or its first lines that are not
  // blank, of which there may be only one. Both are null for a format that is never recognised.
  bool (*has_magic)(std::string_view bytes) = nullptr;
  bool (*has_lines)(const std::vector<std::string>& lines) = nullptr;
  std::unique_ptr<RecordReader> (*open)(const FileRequest& request) = nullptr;
  // For a new model: adds what the format and the file settle. That is `file_column` and `header`
  // if the file lists its columns, and a `column` for each that has a fixed meaning, such as a
  // label or a weight at the start of a line. `expected` has names that the user has mentioned.
  void (*describe)(const FileRequest& request, const std::vector<std::string>& expected,
                   proto::DataSchema& schema) = nullptr;
  // Removes from a list the files that only go with others in it. Null if there are none such.
  void (*drop_companions)(std::vector<DataFile>& files) = nullptr;

  // Of slots: their items are whole numbers that serve as keys, and not text.
  bool has_ids = false;
  // Of slots: an item may come with a value.
  bool has_values = false;
};

// Refuses an unknown name.
const DataFormat& FormatNamed(std::string_view name);

// The format to read a file in: that of the options, or the one recognised. A schema that has a
// format accepts no other, but among tables. A stream is looked at only if it has a `replay`.
const DataFormat& FormatOf(FileSystem& file_system, const DataFile& file,
                           const proto::DataSchema& schema, const FileOptions& options);

// The format of a new model's first file, and what that format's `describe` adds.
proto::DataSchema DescribeFile(FileSystem& file_system, const DataFile& file,
                               const FileOptions& options,
                               const std::vector<std::string>& expected);

// For a format with an example on each line. Blank lines are skipped, and those that start with
// `comment` unless it is 0.
std::unique_ptr<RecordReader> OpenLines(const FileRequest& request,
                                        std::shared_ptr<const RecordParser> parser,
                                        char comment = 0);

}  // namespace hedgerow
