#include "data/formats/row_scan.h"

#include "data/record_chunk.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

// 0 if the file is long enough to have examples on both sides.
uint64_t HashIfOneSided(const Source& source, const ReadRequest& request, int64_t skipped_lines,
                        const Sampling& sampling) {
  // However small the share, a long file is not read twice.
  constexpr int64_t kMostRecords = 1000;
  const std::unique_ptr<RecordReader> reader = source.Open(request);
  uint64_t hash = 0;
  int64_t count = 0;
  while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
    if (skipped_lines > 0 && reader->number() <= skipped_lines) continue;
    ++count;
    if (count > kMostRecords || sampling.Takes(count) != sampling.Takes(1)) return 0;
    hash = cpu::TextKey(hash, *record);
  }
  return hash;
}

}  // namespace

void ScanRows(const Source& source, const ReadRequest& request, bool skip_bad,
              FunctionRef<bool(const Row& row, int64_t number)> take,
              const std::function<void(const std::string&)>& skipped) {
  const std::unique_ptr<RecordReader> reader = source.Open(request);
  Row row(request.sources);
  RecordChunk padded;
  int64_t examples = 0;
  while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
    try {
      row.Clear();
      reader->parser()->Split(padded.Hold(*record), row);
      if (!take(row, examples + 1)) return;
      ++examples;
    } catch (const InputError& error) {
      const std::string place = StrCat(reader->name(), ":", reader->number());
      if (!skip_bad) RethrowWithContext(place);
      if (skipped) skipped(StrCat(place, ": ", error.what()));
    }
  }
}

// It reads the file by itself, past any cache and for no columns in particular, so that the result
// is the same for training and for scoring.
uint64_t HoldoutShift(FileSystem& file_system, const DataFile& file,
                      const proto::DataSchema& schema, const FileOptions& options,
                      const Sampling& sampling) {
  if (sampling.holdout == 0 || !file.can_peek()) return 0;
  DataFile unmetered = file;
  unmetered.meter = nullptr;
  FileOptions quiet = options;
  quiet.note = nullptr;
  // With no label to go by, a reader must be told that a file lacks the usual header.
  for (const std::optional<bool> header : {options.header, std::optional(false)}) {
    quiet.header = header;
    try {
      return HashIfOneSided(*MakeSource(file_system, unmetered),
                            {schema, ColumnIndex(), quiet, Access::kPeek}, file.skipped_lines,
                            sampling);
    } catch (const InputError&) {
      // Whoever reads the examples meets any other fault too, and in its proper place.
      continue;
    }
  }
  return 0;
}

}  // namespace hedgerow
