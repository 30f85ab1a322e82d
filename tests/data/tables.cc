#include "tests/data/tables.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "data/batching/batch_stream.h"
#include "data/formats/format.h"
#include "kernels/cpu/text_hash.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

void AppendRowOf(const LoDTensor& tensor, int64_t row, std::vector<float>& out) {
  const int64_t width = tensor.shape()[1];
  out.insert(out.end(), tensor.data() + row * width, tensor.data() + (row + 1) * width);
}

void AppendInputsOf(const Inputs<LoDTensor>& inputs, int64_t row, TableExample& example) {
  AppendRowOf(inputs.dense, row, example.numbers);
  const Lod& lod = inputs.sparse.lod();
  lod.Check(inputs.sparse.size());
  const uint64_t* keys = inputs.sparse.data<uint64_t>();
  for (int64_t field = (*lod[0].offsets)[row]; field < (*lod[0].offsets)[row + 1]; ++field) {
    const int64_t begin = (*lod[1].offsets)[field];
    const int64_t end = (*lod[1].offsets)[field + 1];
    example.keys.emplace_back(keys + begin, keys + end);
    for (int64_t key = begin; key < end && inputs.values.shape().rank() > 0; ++key) {
      AppendRowOf(inputs.values, key, example.values);
    }
  }
}

}  // namespace

proto::DataSchema TableSchema(const std::string& text) {
  proto::DataSchema schema;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &schema)) << text;
  if (!schema.has_format()) schema.set_format("csv");
  if (!schema.has_header()) schema.set_header(true);
  return schema;
}

void AppendExamples(const Batch& batch, int64_t number, std::vector<TableExample>& examples) {
  for (int64_t row = 0; row < batch.examples; ++row) {
    TableExample& example = examples.emplace_back();
    AppendRowOf(batch.label, row, example.labels);
    AppendRowOf(batch.weight, row, example.weights);
    AppendInputsOf(batch, row, example);
    for (const Inputs<LoDTensor>& group : batch.groups) AppendInputsOf(group, row, example);
    for (size_t i = 0; i < batch.carried.columns(); ++i)
      example.carried.emplace_back(batch.carried.at(row, i));
    example.day = batch.day;
    example.batch = number;
  }
}

std::vector<TableExample> ReadTable(std::string_view text, const proto::DataSchema& schema,
                                    const ReadOptions& options) {
  const TempFolder folder;
  std::vector<Batch> slots(2);
  BatchStream stream(LocalFileSystem(),
                     ListDataFiles(LocalFileSystem(), folder.Write("table.csv", text)), schema,
                     options, slots, [](size_t) {});
  std::vector<TableExample> examples;
  for (int64_t number = 0; const std::optional<size_t> slot = stream.Next(); ++number) {
    AppendExamples(slots[*slot], number, examples);
  }
  return examples;
}

proto::DataSchema DescribeTable(std::string_view text, const std::vector<std::string>& expected,
                                const FileOptions& options) {
  const TempFolder folder;
  return DescribeFile(LocalFileSystem(), {folder.Write("table.csv", text), text.size()}, options,
                      expected);
}

uint64_t KeyIn(std::string_view name_space, std::string_view text) {
  return cpu::TextKey(cpu::HashName(name_space), text);
}

}  // namespace hedgerow::testing
