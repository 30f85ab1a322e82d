#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/record_parser.h"

namespace hedgerow {

// Cuts one file into records, one for each example. This is the serial stage of reading, and should
// do little else. Taking records and reading are separate calls, so that the caller decides when to
// wait for a pipe.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // The next record among the bytes read so far. It lasts until the next Take or Refill.
  virtual std::optional<std::string_view> Take() = 0;
  // For the record last taken.
  virtual const std::shared_ptr<const RecordParser>& parser() const = 0;

  // Once Take has given nothing: whether the file is used up, and otherwise how to read on.
  virtual bool ended() const = 0;
  virtual bool WaitReadable(int milliseconds) = 0;
  virtual void Refill() = 0;

  virtual const std::string& name() const = 0;
  // Of the record last taken, from 1: the line on which it starts, in text.
  virtual int64_t number() const = 0;
  // The bytes of the file up to the end of that record; roughly, if it is compressed.
  virtual int64_t position() const = 0;
};

// The next record of a RecordReader or its like, reading and waiting as much as that takes.
template <typename Reader>
std::optional<std::string_view> ReadRecord(Reader& reader) {
  while (true) {
    const std::optional<std::string_view> record = reader.Take();
    if (record || reader.ended()) return record;
    reader.Refill();
  }
}

}  // namespace hedgerow
