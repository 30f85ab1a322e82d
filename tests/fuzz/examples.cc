#include "tests/fuzz/examples.h"

#include <algorithm>
#include <cmath>

#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {
namespace {

void CheckFloats(const LoDTensor& tensor, const VarMeta& meta, int64_t rows) {
  Promise(Compatible(tensor.shape(), meta.shape) && tensor.shape()[0] == rows,
          "a batch has the shape ", meta.shape, " with ", rows, " rows, and not ", tensor.shape());
  Promise(std::all_of(tensor.data(), tensor.data() + tensor.size(),
                      [](float value) { return std::isfinite(value); }),
          "a batch is finite");
}

void CheckKeys(const LoDTensor& keys, const VarMeta& meta, int64_t examples) {
  const Lod& lod = keys.lod();
  Promise(lod.depth() == 2 && lod[0].sequences() == examples, "each example has its fields");
  PromiseToAccept("a batch's LoD", [&] { lod.Check(keys.size()); });
  for (int level = 0; level < 2; ++level) {
    const std::vector<int64_t>& offsets = *lod[level].offsets;
    for (size_t i = 1; i < offsets.size(); ++i) {
      Promise(Compatible(meta.lod[level].fixed_length, offsets[i] - offsets[i - 1]),
              "sequences have the length that the program was compiled for");
    }
  }
}

void AppendRows(const LoDTensor& tensor, int64_t begin, int64_t end, std::string& out) {
  const int64_t row_bytes = tensor.shape().RowElements() * SizeOf(tensor.dtype());
  out.append(reinterpret_cast<const char*>(tensor.raw()) + begin * row_bytes,
             (end - begin) * row_bytes) += ';';
}

void AppendInputs(const Inputs<LoDTensor>& inputs, const InputsMeta& meta,
                  std::span<std::string> examples) {
  CheckFloats(inputs.dense, meta.dense, std::ssize(examples));
  CheckKeys(inputs.sparse, meta.sparse, std::ssize(examples));
  if (meta.valued) CheckFloats(inputs.values, meta.values, inputs.sparse.size());
  const std::vector<int64_t>& fields = *inputs.sparse.lod()[0].offsets;
  const std::vector<int64_t>& keys = *inputs.sparse.lod()[1].offsets;
  for (int64_t i = 0; i < std::ssize(examples); ++i) {
    AppendRows(inputs.dense, i, i + 1, examples[i]);
    for (int64_t field = fields[i]; field < fields[i + 1]; ++field) {
      AppendRows(inputs.sparse, keys[field], keys[field + 1], examples[i]);
      if (meta.valued) AppendRows(inputs.values, keys[field], keys[field + 1], examples[i]);
    }
  }
}

void AppendBatch(const Batch& batch, const BatchMeta& meta, std::span<std::string> examples) {
  CheckFloats(batch.label, meta.label, batch.examples);
  CheckFloats(batch.weight, meta.label, batch.examples);
  for (int64_t i = 0; i < batch.weight.size(); ++i) {
    const float weight = batch.weight.data()[i];
    Promise(meta.weighted ? weight >= 0 : weight == 1, "no weight is ", weight);
  }
  for (int64_t i = 0; i < batch.examples; ++i) {
    AppendRows(batch.label, i, i + 1, examples[i]);
    AppendRows(batch.weight, i, i + 1, examples[i]);
    for (size_t column = 0; column < batch.carried.columns(); ++column) {
      examples[i] += batch.carried.at(i, column);
    }
  }
  AppendInputs(batch, meta, examples);
  Promise(batch.groups.size() == meta.groups.size(), "a batch has every group");
  for (size_t i = 0; i < meta.groups.size(); ++i) {
    AppendInputs(batch.groups[i], meta.groups[i], examples);
  }
}

}  // namespace

std::vector<std::string> CheckedExamples(FileSystem& files, const DataFile& file,
                                         const proto::DataSchema& schema,
                                         const ReadOptions& options) {
  const BatchMeta meta = MetaOf(schema);
  Batch batch;
  BatchStream stream(files, {file}, schema, options, {&batch, 1}, [](size_t /*slot*/) {});
  std::vector<std::string> examples;
  while (stream.Next()) {
    Promise(batch.examples >= 1 && batch.examples <= options.batch_size, "a batch has its size");
    examples.resize(examples.size() + batch.examples);
    AppendBatch(batch, meta, std::span(examples).last(batch.examples));
  }
  return examples;
}

}  // namespace hedgerow::testing
