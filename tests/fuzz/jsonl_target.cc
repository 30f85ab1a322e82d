// JSON Lines or, given a second part, what the Parquet helper writes: its columns, then its rows.
#include "data/formats/parquet_stream.h"
#include "data/formats/parquet_wire.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "tests/fuzz/table_samples.h"
#include "tests/fuzz/text_data.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kSampleJsonl =
    R"({"y": "yes", "stars": 4.5, "w": 2, "at": "2024-02-29 23:59", "x": -1e3, "v": [1, 2],)"
    R"( "user": "a\n\u00e9\ud83d\ude00", "item": 7, "tags": ["p:0.5", null], "ids": [1], "shares": [2]})"
    "\n"
    R"({"y":"no","stars":1,"w":1,"at":1709251200,"x":NaN,"v":[3,4],"user":true,"item":-9})"
    "\n";

std::vector<TextSample> JsonlSamples() {
  return {
      {"jsonl", kSampleJsonl, kRichSchema},
      {"jsonl", kSampleJsonl, kManyLabelsSchema},
      {"jsonl",
       R"({"label": true, "user": {"id": 18446744073709551615, "a": {"b": []}}, "o": [{}, [1]]})"
       "\r\n\n"
       R"({"user": null, "label": false})"}};
}

std::string Sized(const std::string& body) {
  return checkpoint::BytesOf(static_cast<parquet_wire::Word>(body.size())) + body;
}

std::vector<std::string> JsonlSeeds() {
  std::vector<std::string> seeds = TextFuzzTarget<JsonlSamples>("").seeds();
  const std::string end = "E" + Sized("");
  const std::string columns = "C" + Sized(Sized("a") + Sized("")) + "C" +
                              Sized(Sized("b") + Sized("")) + "N" +
                              Sized(checkpoint::BytesOf(int64_t{2}));
  const std::string list = checkpoint::BytesOf(parquet_wire::kListBit + 2) + Sized("x") + Sized("");
  const std::string row = "R" + Sized(Sized("7") + list);
  seeds.push_back(FuzzInput::Pack(0, {columns + end, row + row + end}));
  return seeds;
}

void ReadHelperOutput(const FuzzInput& input) {
  MemoryFileSystem files;
  files.most_read_bytes = 16;
  PutFile(files, "columns", input.part(0));
  PutFile(files, "rows", input.part(1));
  const ParquetContents contents = ReadParquetContents(files.Open("columns"));
  ColumnIndex sources;
  sources.Add("a", true);
  std::vector<ParquetTarget> targets;
  targets.reserve(contents.columns.size());
  for (const ParquetColumn& column : contents.columns) {
    targets.push_back({column.name, sources.Find(column.name), 1});
  }
  const auto reader = ReadParquetRows(files.Open("rows"), targets, contents.rows, 100);
  Row row(sources);
  while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
    row.Clear();
    reader->parser()->Split(*record, row);
    Promise(reader->position() >= 0 && reader->position() <= 100, "a position is in its file");
  }
}

void RunJsonl(FuzzInput& input) {
  if (input.parts().size() == 1) return TextFuzzTarget<JsonlSamples>("").run(input);
  try {
    ReadHelperOutput(input);
  } catch (const Error& error) {
    // Garbled output is the helper's fault, and not the input's.
    Refuse(error.what());
  }
}

[[maybe_unused]] const bool kJsonlAdded = AddFuzzTarget({"jsonl", JsonlSeeds, RunJsonl});

}  // namespace
}  // namespace hedgerow::testing
