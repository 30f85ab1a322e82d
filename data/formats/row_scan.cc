#include "data/formats/row_scan.h"

#include "data/record_chunk.h"
#include "framework/base/error.h"

namespace hedgerow {

void ScanRows(const FileRequest& request, bool skip_bad,
              FunctionRef<bool(const Row& row, int64_t number)> take) {
  const std::unique_ptr<RecordReader> reader =
      FormatOf(request.file_system, request.file, request.schema, request.options).open(request);
  Row row(request.sources);
  RecordChunk padded;
  int64_t examples = 0;
  while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
    try {
      row.Clear();
      reader->parser()->Split(padded.Hold(*record), row);
      if (!take(row, examples + 1)) return;
      ++examples;
    } catch (const InputError&) {
      if (!skip_bad) RethrowWithContext(StrCat(reader->name(), ":", reader->number()));
    }
  }
}

}  // namespace hedgerow
