// An entry of the cache: each part is a block, which is given its right checksums.
#include <google/protobuf/text_format.h>

#include <array>

#include "data/batching/batch_stream.h"
#include "data/cache/entry_file.h"
#include "data/features/features.h"
#include "framework/checkpoint/file_format.h"
#include "proto/schema.pb.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/table_samples.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

constexpr std::array kCachedSchemas = {kPlainSchema, kRichSchema, kManyLabelsSchema};

void CheckCachedInputs(const Inputs<LoDTensor>& inputs, const InputsMeta& meta, int64_t examples) {
  const Lod& lod = inputs.sparse.lod();
  PromiseToAccept("a batch's LoD", [&] { lod.Check(inputs.sparse.size()); });
  Promise(lod[0].sequences() == examples && inputs.dense.shape()[0] == examples,
          "each example has its fields and numbers");
  Promise(!meta.valued || inputs.values.size() == inputs.sparse.size(), "each key has a value");
}

// A table with a title, which gives a note, and with a bad line if one may be skipped.
class CachedTable {
 public:
  explicit CachedTable(FuzzInput& input) {
    Promise(google::protobuf::TextFormat::ParseFromString(
                kCachedSchemas.at(input.Choose(kCachedSchemas.size())), &schema_),
            "the schema is sound");
    schema_.set_format("csv");
    schema_.set_header(true);
    options_.purpose = static_cast<Purpose>(input.Choose(3));
    options_.files.max_bad_lines = static_cast<int64_t>(input.Choose(2));
    if (input.Choose(2) == 1) options_.carried = {"user", "item"};
    options_.files.cache = "cache";
    const std::string text = StrCat("An export\n", kSampleCsv,
                                    options_.files.max_bad_lines > 0 ? "no,1,-1,,?,,,,,,\n" : "");
    PutFile(files_, file_.path, text);
    file_.size = std::ssize(text);
  }

  // Gives the number of examples.
  int64_t Read(int64_t batch_size) {
    options_.batch_size = batch_size;
    const BatchMeta meta = MetaOf(schema_);
    Batch batch;
    BatchStream stream(files_, {file_}, schema_, options_, {&batch, 1}, [](size_t /*slot*/) {});
    int64_t examples = 0;
    while (stream.Next()) {
      examples += batch.examples;
      CheckCachedInputs(batch, meta, batch.examples);
      for (size_t i = 0; i < meta.groups.size(); ++i) {
        CheckCachedInputs(batch.groups.at(i), meta.groups[i], batch.examples);
      }
    }
    return examples;
  }

  std::string FirstBlock() {
    const std::unique_ptr<BlockSource> blocks = ReadEntry(files_, Entry());
    Promise(blocks != nullptr, "a pass leaves a valid entry");
    CacheBlock block;
    blocks->Begin(0, block);
    blocks->Complete(0, block);
    return block.bytes;
  }

  // From now on the table itself reads as empty.
  void PutBlocks(const std::vector<std::string_view>& blocks) {
    const std::unique_ptr<EntryWriter> writer = EntryWriter::Start(files_, Entry());
    for (const std::string_view& bytes : blocks) {
      writer->Append({.bytes = std::string(bytes),
                      .checksum = checkpoint::Checksum(bytes),
                      .is_last = &bytes == &blocks.back()});
    }
    files_.most_read_bytes = 0;
  }

 private:
  CacheEntry Entry() {
    const Features features(schema_, options_);
    return {{{schema_, features.sources(), options_.files, Access::kRead, &features,
              options_.purpose == Purpose::kTraining},
             files_,
             file_},
            options_};
  }

  MemoryFileSystem files_;
  DataFile file_{"table.csv", 0};
  proto::DataSchema schema_;
  ReadOptions options_;
};

std::vector<std::string> CacheSeeds() {
  constexpr size_t kChoices = kCachedSchemas.size() * 3 * 2 * 2;
  std::vector<std::string> seeds;
  for (size_t options = 0; options < kChoices; ++options) {
    const std::string choices = FuzzInput::Pack(options, {});
    FuzzInput input(choices);
    CachedTable table(input);
    table.Read(2);
    seeds.push_back(FuzzInput::Pack(options, {table.FirstBlock(), ""}));
  }
  return seeds;
}

void RunCache(FuzzInput& input) {
  CachedTable table(input);
  table.PutBlocks(input.parts());
  int64_t examples = 0;
  try {
    examples = table.Read(2);
  } catch (const Error& error) {
    // Wrong contents behind a right checksum are not the fault of a user's input.
    Refuse(error.what());
  }
  PromiseToAccept("another batch size",
                  [&] { Promise(table.Read(5) == examples, "the examples are as many"); });
}

[[maybe_unused]] const bool kCacheAdded = AddFuzzTarget({"cache", CacheSeeds, RunCache});

}  // namespace
}  // namespace hedgerow::testing
