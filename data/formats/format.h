#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "data/features/batch_builder.h"
#include "data/source.h"
#include "framework/registry/registry.h"

namespace hedgerow {

// A request to read one file or pipe.
struct FileRequest : ReadRequest {
  FileSystem& file_system;
  const DataFile& file;
};

// A kind of data file. Each registers itself with HEDGEROW_REGISTER_FORMAT.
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

  // As in --format and in a schema. Registering sets it.
  std::string_view name = {};
  Family family = Family::kTable;

  // Whether a file is in this format, judged by its first bytes once decompressed, or by its first
  // lines that are not blank. Either may be null. A file that no format claims is read as "csv".
  bool (*has_magic)(std::string_view bytes) = nullptr;
  bool (*has_lines)(const std::vector<std::string>& lines) = nullptr;
  // Formats are asked from the highest priority down, and equal ones in the order of their names.
  int priority = 0;

  std::unique_ptr<RecordReader> (*open)(const FileRequest& request) = nullptr;
  // For slots: the parser of a line that comes without a file, as in a request to the server.
  std::shared_ptr<const RecordParser> (*line_parser)(const ReadRequest& request) = nullptr;
  // Adds to a new model's schema what the format and the file settle. That is `file_column` and
  // `header` if the file lists its columns, and a `column` for each that has a fixed role, such as
  // a label at the start of a line. `expected` is as for Source::Describe. May be null.
  void (*describe)(const FileRequest& request, const std::vector<std::string>& expected,
                   proto::DataSchema& schema) = nullptr;
  // Removes from a list the files that only go with others in it, such as labels. May be null.
  void (*drop_companions)(std::vector<DataFile>& files) = nullptr;

  // For slots: their items are whole numbers that serve as keys, and not text.
  bool has_ids = false;
  // For slots: an item may come with a value.
  bool has_values = false;
};

// Refuses a name that is taken. The name must last as long as the process.
void AddFormat(std::string_view name, DataFormat format);

// Refuses an unknown name.
const DataFormat& FormatNamed(std::string_view name);

// The format to read a file in: the one in the options, or else the one recognised. A pipe is
// recognised only if it allows peeking. Refuses a format that the schema's model cannot read.
const DataFormat& FormatOf(FileSystem& file_system, const DataFile& file,
                           const proto::DataSchema& schema, const FileOptions& options);

// Reads the entry's own source, or else its path in the format that FormatOf gives, and joins the
// options' side tables to the rows. Both arguments must outlive the result and its readers.
std::shared_ptr<const Source> MakeSource(FileSystem& file_system, const DataFile& file);

// Source::Describe, for an entry of a list.
proto::DataSchema DescribeFile(FileSystem& file_system, const DataFile& file,
                               const FileOptions& options,
                               const std::vector<std::string>& expected);

// The reader for a format with an example on each line. It skips blank lines, and those that start
// with `comment` unless that is 0.
std::unique_ptr<RecordReader> OpenLines(const FileRequest& request,
                                        std::shared_ptr<const RecordParser> parser,
                                        char comment = 0);

// A DataFormat::line_parser, for a parser that is constructed from the request or from nothing.
template <typename Parser>
std::shared_ptr<const RecordParser> MakeParser(const ReadRequest& request) {
  if constexpr (std::is_default_constructible_v<Parser>) {
    return std::make_shared<Parser>();
  } else {
    return std::make_shared<Parser>(request);
  }
}

}  // namespace hedgerow

// HEDGEROW_REGISTER_FORMAT("arff", {.has_lines = HasArffLines, .open = OpenArff});
#define HEDGEROW_REGISTER_FORMAT(name, ...) \
  HEDGEROW_AT_LOAD(std::string_view(name).data(), ::hedgerow::AddFormat(name, __VA_ARGS__))
