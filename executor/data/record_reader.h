#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hedgerow {

// Cuts one file into records, such as lines or images. Taking records and reading are separate
// calls, so that the caller decides when to wait for a pipe.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // The next record among the bytes read so far. It lasts until the next Take or Refill.
  virtual std::optional<std::string_view> Take() = 0;

  // Once Take has given nothing: whether the file is used up, and otherwise how to read on.
  virtual bool ended() const = 0;
  virtual bool WaitReadable(int milliseconds) = 0;
  virtual void Refill() = 0;

  virtual const std::string& name() const = 0;
  // Of the record last taken, from 1.
  virtual int64_t number() const = 0;
  // The bytes of the file up to the end of that record; roughly, if it is compressed.
  virtual int64_t position() const = 0;
};

}  // namespace hedgerow
