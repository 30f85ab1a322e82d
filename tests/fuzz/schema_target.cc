// The text of --schema. Each later part is a flag: a letter for which, and then its columns.
#include <array>

#include "data/schema/schema_text.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/new_schema.h"
#include "tests/fuzz/table_samples.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> SchemaSeeds() {
  return {
      FuzzInput::Pack(0, {kRichSchema}),
      FuzzInput::Pack(0, {kManyLabelsSchema}),
      FuzzInput::Pack(1, {kPlainSchema}),
      FuzzInput::Pack(0, {R"(column { name: "x" quantiles: 3 }
column { name: "w" role: LABEL kind: VALUE } column { name: "stars" role: NUMBER standardise: true })"}),
      FuzzInput::Pack(
          1, {"", "ay", "bw", "cat", "d10-11", "ex", "fstars", "gitem", "htags", "mx,user"}),
      FuzzInput::Pack(1, {"", "a1", "lyes", "ix,stars", "jat", "kat"}),
  };
}

ColumnFlags FlagsOf(const FuzzInput& input) {
  ColumnFlags flags;
  const std::array lists = {&flags.label,   &flags.weight,      &flags.time,    &flags.ignore,
                            &flags.dense,   &flags.standardise, &flags.id,      &flags.list,
                            &flags.buckets, &flags.hour,        &flags.weekday, &flags.positive};
  for (const std::string_view part : std::span(input.parts()).subspan(1)) {
    if (part.size() < 2) continue;
    const size_t letter = static_cast<uint8_t>(part[0] - 'a');
    (letter < lists.size() ? *lists[letter] : flags.crosses.emplace_back()) =
        Split(part.substr(1), ',');
  }
  return flags;
}

void RunSchema(FuzzInput& input) {
  MemoryFileSystem files;
  PutFile(files, "data", kSampleCsv);
  const std::vector<DataFile> data = ListDataFiles(files, "data");
  const auto needs = input.Choose(2) == 1 ? std::optional(NeedsOfAllInputs()) : std::nullopt;
  const proto::DataSchema schema =
      NewSchema({files, data, {}, needs, ParseSchema(input.part(0), "schema"), FlagsOf(input)});
  const auto purpose = static_cast<Purpose>(input.Choose(3));
  CheckedExamples(files, data.front(), schema, {.batch_size = 2, .purpose = purpose});
}

[[maybe_unused]] const bool kSchemaAdded = AddFuzzTarget({"schema", SchemaSeeds, RunSchema});

}  // namespace
}  // namespace hedgerow::testing
