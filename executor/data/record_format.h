#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "executor/data/batch.h"
#include "executor/data/record_chunk.h"
#include "executor/data/record_reader.h"
#include "framework/io/file_system.h"

namespace hedgerow {

// A format in which an example is one run of bytes. Reading has a serial stage, which picks the
// examples out of the files and should do little else, and a parallel one, which parses them.
// Between the two, records may be left out or shuffled.
class RecordFormat {
 public:
  static constexpr int32_t kNoExample = -1;

  virtual ~RecordFormat() = default;

  // These two see all files and records in order. Screen gives kNoExample or the record's layout:
  // whatever Parse must know from earlier in the file.
  virtual std::unique_ptr<RecordReader> Open(FileSystem& file_system, const std::string& path) = 0;
  virtual int32_t Screen(std::string_view record) = 0;

  // Fills the batch, or refuses the first bad record, naming its file and number. It is called from
  // several threads at once, and beside the other two.
  virtual void Parse(const RecordChunk& chunk, Batch& batch) const = 0;
};

}  // namespace hedgerow
