#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "executor/data/file_list.h"
#include "executor/data/record_format.h"

namespace hedgerow {

// A kind of data file. formats.cc lists them all.
struct DataFormat {
  // As in --format and in a schema.
  std::string_view name;
  // From the first bytes of a file, once decompressed. Null if they do not tell.
  bool (*recognises)(std::string_view start);
  // Removes from a list the files that only go with others in it. Null if there are none such.
  void (*drop_companions)(std::vector<DataFile>& files);
  // The schema of a new model, from the first of its files.
  proto::DataSchema (*describe)(FileSystem& file_system, const DataFile& file);
  std::unique_ptr<RecordFormat> (*make)(const proto::DataSchema& schema, bool label_required);
};

// Refuses an unknown name.
const DataFormat& FormatNamed(std::string_view name);

// Null if no format recognises the file, and for a stream, which is left unread.
const DataFormat* RecogniseFormat(FileSystem& file_system, const DataFile& file);

// For files that are not recognised.
const DataFormat& DefaultFormat();

}  // namespace hedgerow
