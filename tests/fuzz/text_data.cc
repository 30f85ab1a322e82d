#include "tests/fuzz/text_data.h"

#include "data/schema/schema_text.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/new_schema.h"
#include "tests/fuzz/packing.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

// The choice after that of the sample.
enum SchemaOrigin : uint8_t { kSavedSchema, kCompletedSchema, kGuessedSchema, kSchemaOrigins };

void ChooseFileOptions(FuzzInput& input, FileOptions& options) {
  if (input.Choose(2) == 1) options.max_bad_lines = 3;
  const size_t flag = input.Choose(8);
  if (flag == 1 || flag == 2) options.header = flag == 1;
  if (flag == 3) options.separator = ' ';
  if (flag == 4) options.decimal = ',';
  if (flag == 5) options.encoding = "SHIFT_JIS";
}

DataFile PutData(FileSystem& files, std::string_view bytes, bool as_stream) {
  PutFile(files, as_stream ? "standard input" : "data", bytes);
  if (!as_stream) return {"data", std::ssize(bytes)};
  DataFile file{std::string(kStandardInputPath), std::nullopt};
  AllowPeeking(file);
  return file;
}

// The samples' own schemas have labels that one program cannot all take.
proto::DataSchema TrainingSchema(FileSystem& files, const DataFile& file,
                                 const FileOptions& options, const proto::DataSchema& given) {
  const auto needs = given.column().empty() ? std::optional(NeedsOfAllInputs()) : std::nullopt;
  return NewSchema({files, {file}, options, needs, given});
}

}  // namespace

struct TextDataTarget::Trained {
  TextSample sample;
  proto::DataSchema given;
  proto::DataSchema schema;
};

TextDataTarget::TextDataTarget(const std::vector<TextSample>& samples) {
  for (const TextSample& sample : samples) {
    MemoryFileSystem files;
    const proto::DataSchema given = ParseSchema(sample.schema, "sample");
    const DataFile file = PutData(files, sample.text, false);
    trained_.push_back(
        {sample, given, TrainingSchema(files, file, {.format = sample.format}, given)});
  }
}

TextDataTarget::~TextDataTarget() = default;

std::vector<std::string> TextDataTarget::Seeds() const {
  std::vector<std::string> seeds;
  for (size_t i = 0; i < trained_.size(); ++i) {
    for (size_t origin = 0; origin < kSchemaOrigins; ++origin) {
      seeds.push_back(FuzzInput::Pack(i + origin * trained_.size(), {trained_[i].sample.text}));
    }
  }
  for (const Packing packing : {kGzip, kZstd, kUtf16}) {
    seeds.push_back(FuzzInput::Pack(0, {Packed(trained_.front().sample.text, packing)}));
  }
  return seeds;
}

void TextDataTarget::Run(FuzzInput& input) const {
  const std::string_view bytes = input.part(0);
  const std::optional<std::string> contents = ShortContents(bytes);
  // Parquet is read by another program.
  if (!contents || contents->starts_with("PAR")) return;
  const Trained& trained = trained_[input.Choose(trained_.size())];
  const size_t origin = input.Choose(kSchemaOrigins);
  ReadOptions options{.batch_size = 2, .purpose = static_cast<Purpose>(2 - input.Choose(3))};
  if (input.Choose(2) == 1) options.files.format = trained.sample.format;
  const bool as_stream = input.Choose(2) == 1;
  ChooseFileOptions(input, options.files);

  MemoryFileSystem files;
  const DataFile file = PutData(files, bytes, as_stream);
  if (origin == kGuessedSchema) return CheckGuess({files, {file}, options.files});
  const proto::DataSchema schema = origin == kSavedSchema
                                       ? trained.schema
                                       : TrainingSchema(files, file, options.files, trained.given);
  if (options.purpose == Purpose::kPredicting && schema.file_column_size() > 0) {
    options.carried = {*schema.file_column().rbegin()};
  }
  const std::vector<std::string> examples = CheckedExamples(files, file, schema, options);

  const bool is_plain = contents == bytes && options.files.encoding.empty();
  const auto packing = static_cast<Packing>(is_plain ? bytes.size() % kPackings : 0);
  const DataFile packed = PutData(files, Packed(bytes, packing), as_stream);
  options.batch_size = 5;
  files.most_read_bytes = 1 + std::ssize(bytes) / 7;
  PromiseToAccept("the same data in another form", [&] {
    Promise(CheckedExamples(files, packed, schema, options) == examples,
            "the examples are the same");
  });
}

}  // namespace hedgerow::testing
