#include "data/schema/example_scan.h"

#include <algorithm>

#include "data/batching/chunk_reader.h"
#include "data/formats/notation_scan.h"
#include "data/schema/sample.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// A stream after the first file cannot be looked into.
std::vector<DataFile> FilesToScan(const SchemaRequest& request) {
  std::vector<DataFile> files;
  for (const DataFile& file : request.files) {
    if (!file.can_peek()) break;
    files.push_back(file);
    files.back().meter = nullptr;
    if (!file.size) break;
  }
  return files;
}

proto::DataSchema WithAllNegatives(proto::DataSchema schema) {
  if (!ReadsOnlyPositives(schema)) schema.clear_negative_rate();
  return schema;
}

ReadOptions OptionsOf(const SchemaRequest& request) {
  ReadOptions options{.batch_size = std::clamp<int64_t>(request.batch_size, 1, kFirstExamples),
                      .purpose = Purpose::kTraining,
                      .stop = request.stop,
                      .sampling = {.holdout = request.holdout},
                      .files = request.options,
                      .peeks = true,
                      .wants_cells = true};
  options.files.note = nullptr;
  return options;
}

// Says whether more may follow.
bool Fill(ChunkReader& reader, const ReadOptions& options, RecordChunk& chunk) {
  while (!options.stopped()) {
    const ChunkReader::Progress progress = reader.Advance(chunk, std::nullopt);
    if (progress == ChunkReader::Progress::kFull) return true;
    if (progress == ChunkReader::Progress::kEnded) break;
  }
  return false;
}

}  // namespace

ExampleScan::ExampleScan(const SchemaRequest& request, proto::DataSchema schema)
    : file_system_(&request.file_system),
      files_(FilesToScan(request)),
      file_is_day_(request.file_is_day),
      schema_(WithAllNegatives(std::move(schema))),
      options_(OptionsOf(request)),
      features_(schema_, options_, ScanNotations(*file_system_, request.files, schema_, options_)),
      sources_(features_.sources()) {}

bool ExampleScan::has_stream() const { return !files_.empty() && !files_.back().size; }

void ExampleScan::Run(Cells cells, Take take) const {
  bool has_taken = false;
  const auto taking = [&](const Row& row, const Place& place) {
    has_taken = true;
    return take(row, place);
  };
  // The first days may be empty.
  for (size_t first = 0; first < (file_is_day_ ? files_.size() : 1) && !has_taken; ++first) {
    try {
      Read(file_is_day_ ? std::vector{files_[first]} : files_, cells, taking);
    } catch (const InputError&) {
      continue;
    }
  }
}

void ExampleScan::RunOnAll(TakeInPart take, FunctionRef<void()> end_stretch) const {
  // Bounds the memory of a stretch of wide rows.
  constexpr int64_t kMostCells = 1 << 18;
  ReadOptions options = options_;
  options.batch_size = std::max(kMostCells / std::max(features_.sources().size(), 16), kParts);
  ChunkReader reader(*file_system_, files_, schema_, features_, options);
  std::vector<Row> rows(kParts, Row(features_.sources()));
  RecordChunk chunk;
  RecordChunk next;
  bool has_more = true;
  do {
    std::swap(chunk, next);
    next.Clear();
    const std::span<const RecordChunk::Record> records = chunk.records();
    // The last task reads on, so that a fault there comes after those of the parts.
    cpu::ParallelFor(kParts + 1, [&](int64_t part) {
      if (part == kParts) {
        has_more = has_more && Fill(reader, options, next);
        return;
      }
      for (size_t i = records.size() * part / kParts; i < records.size() * (part + 1) / kParts;
           ++i) {
        try {
          rows[part].Clear();
          records[i].tag.parser->Split(records[i].text, rows[part]);
          take(rows[part], part);
        } catch (const InputError&) {
          RethrowWithContext(records[i].tag.Place());
        }
      }
    });
    end_stretch();
  } while ((has_more || !next.records().empty()) && !options_.stopped());
}

void ExampleScan::Read(const std::vector<DataFile>& files, Cells cells, Take take) const {
  ChunkReader reader(*file_system_, files, schema_, features_, options_);
  RecordChunk chunk;
  Row row(features_.sources());
  std::optional<int64_t> first_day;
  int64_t number = 0;
  for (bool ended = false; !ended && !options_.stopped();) {
    ended = !Fill(reader, options_, chunk);
    if (number == 0) first_day = chunk.day;
    const int64_t short_end = number == 0 ? std::ssize(chunk.records()) % kFirstExamples : 0;
    for (const RecordChunk::Record& record : chunk.records()) {
      row.Clear();
      const RecordParser& parser = *record.tag.parser;
      ++number;
      const Place place{number, number <= kFirstExamples && chunk.day == first_day,
                        number == short_end};
      try {
        cells == Cells::kAll ? parser.Split(record.text, row) : parser.SplitHead(record.text, row);
        if (!take(row, place)) return;
      } catch (const InputError&) {
        RethrowWithContext(record.tag.Place());
      }
    }
    // One more batch could keep a stream waiting for longer than its sample did.
    if (has_stream() && number + options_.batch_size > kSampleRows) return;
    chunk.Clear();
  }
}

}  // namespace hedgerow
