#include "data/holdout_shift.h"

#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

// 0 if the file is long enough to have examples on both sides.
uint64_t HashIfOneSided(const FileRequest& request, const Sampling& sampling) {
  // However small the share, a long file is not read twice.
  constexpr int64_t kMostRecords = 1000;
  const std::unique_ptr<RecordReader> reader =
      FormatOf(request.file_system, request.file, request.schema, request.options).open(request);
  uint64_t hash = 0;
  int64_t count = 0;
  while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
    if (request.file.skipped_lines > 0 && reader->number() <= request.file.skipped_lines) continue;
    ++count;
    if (count > kMostRecords || sampling.Takes(count) != sampling.Takes(1)) return 0;
    hash = cpu::TextKey(hash, *record);
  }
  return hash;
}

}  // namespace

// It reads the file by itself, past any cache and for no columns in particular, so that the result
// is the same for training and for scoring.
uint64_t HoldoutShift(FileSystem& file_system, const DataFile& file,
                      const proto::DataSchema& schema, const FileOptions& options,
                      const Sampling& sampling) {
  if (sampling.holdout == 0 || (!file.size && !file.peeked)) return 0;
  DataFile unmetered = file;
  unmetered.meter = nullptr;
  FileOptions quiet = options;
  quiet.note = nullptr;
  // With no label to go by, a reader must be told that a file lacks the usual header.
  for (const std::optional<bool> header : {options.header, std::optional(false)}) {
    quiet.header = header;
    try {
      return HashIfOneSided({file_system, unmetered, schema, ColumnIndex(), quiet, Access::kPeek},
                            sampling);
    } catch (const InputError&) {
      // Whoever reads the examples meets any other fault too, and in its proper place.
      continue;
    }
  }
  return 0;
}

}  // namespace hedgerow
