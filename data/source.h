#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/column_index.h"
#include "data/file_list.h"
#include "data/line_run.h"
#include "data/read_options.h"

namespace hedgerow {

class Features;
class RecordParser;

namespace proto {
class DataSchema;
}  // namespace proto

// What a source is read for. All that it refers to must outlive the reader and its parsers.
struct ReadRequest {
  // It has no `column` yet while a new model's data is being sampled.
  const proto::DataSchema& schema;
  // The columns that the caller wants by name.
  const ColumnIndex& sources;
  const FileOptions& options;
  Access access = Access::kRead;
  // What the rows are for. Null if the caller takes them as rows, and so wants all their columns.
  const Features* features = nullptr;
  // The source is part of a run's training data, even if only its held-out examples are read.
  bool training = false;
};

// Cuts a source into records, one for each example. A record is bytes that only its parser
// understands: a line of text, say, or the number of a frame's row. Readers run on one thread and
// parsers on many, so a reader should do little. Taking a record and reading more are separate
// calls, so that the caller decides when to wait for a pipe.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // The next record among those read so far. It lasts until the next Take or Refill.
  virtual std::optional<std::string_view> Take() = 0;
  // The same for up to `most` records at once, which spares the reading thread. It may give none,
  // whatever Take would give. They have the parser of the record before them.
  virtual LineRun TakeRun(int64_t /*most*/) { return {}; }
  // The parser of the record last taken.
  virtual const std::shared_ptr<const RecordParser>& parser() const = 0;

  // Once Take has given nothing, these say whether the source is used up, and otherwise read on.
  virtual bool ended() const = 0;
  virtual bool WaitReadable(int milliseconds) = 0;
  virtual void Refill() = 0;

  // Messages place the record last taken as NAME:NUMBER. In text, the number is its first line.
  virtual const std::string& name() const = 0;
  virtual int64_t number() const = 0;
  // How far that record reaches into the source, in a unit that the source chooses. Callers only
  // compare it with DataFile::size, to show progress.
  virtual int64_t position() const = 0;
};

// Where examples come from: a file or a pipe in any format, or a frame in memory. A source holds no
// position itself, so each reader is independent of the others, except that a pipe is read once.
class Source {
 public:
  virtual ~Source() = default;

  // A reader that stands before the first example.
  virtual std::unique_ptr<RecordReader> Open(const ReadRequest& request) const = 0;
  // What the source itself settles of a new model's schema: the format, the names of its columns
  // and any that have a fixed role. `expected` has names that the user has mentioned.
  virtual proto::DataSchema Describe(const FileOptions& options,
                                     const std::vector<std::string>& expected) const = 0;
  // A hash of the content, by which a model knows data that it has been trained on.
  virtual uint64_t Fingerprint() const = 0;
};

// The next record of anything with the calls of a RecordReader. It waits for as long as that takes.
template <typename Reader>
std::optional<std::string_view> ReadRecord(Reader& reader) {
  while (true) {
    const std::optional<std::string_view> record = reader.Take();
    if (record || reader.ended()) return record;
    reader.Refill();
  }
}

}  // namespace hedgerow
