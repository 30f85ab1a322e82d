#include "executor/data/batch.h"

#include <algorithm>

#include "framework/error.h"
#include "framework/limits.h"
#include "proto/manifest.pb.h"

namespace hedgerow {
namespace {

LodLevel EvenLevel(int64_t sequences, int64_t length) {
  auto offsets = std::make_shared<std::vector<int64_t>>(sequences + 1);
  for (int64_t i = 0; i <= sequences; ++i) (*offsets)[i] = i * length;
  return {.offsets = std::move(offsets), .fixed_length = length};
}

bool HasEvenLevel(const Lod& lod, int level, int64_t sequences, int64_t length) {
  return level < lod.depth() && lod[level].sequences() == sequences &&
         lod[level].fixed_length == length;
}

// Every level of `declared` has a fixed length.
void ResizeTensor(const VarMeta& declared, int64_t examples, LoDTensor& tensor) {
  VarMeta& meta = tensor.meta();
  Lod lod;
  int64_t rows = examples;
  for (int level = 0; level < declared.lod.depth(); ++level) {
    const int64_t length = declared.lod[level].fixed_length;
    lod.Push(HasEvenLevel(meta.lod, level, rows, length) ? meta.lod[level]
                                                         : EvenLevel(rows, length));
    rows *= length;
  }
  meta.lod = std::move(lod);
  meta.dtype = declared.dtype;
  tensor.Resize(declared.shape.With(0, rows));
}

}  // namespace

BatchMeta MetaOf(const proto::DataSchema& schema) {
  using Column = proto::DataSchema::Column;
  int64_t numbers = 0;
  for (const Column& column : schema.column()) {
    Require(column.width() >= 1 && column.width() <= limits::kTensorElements,
            "the data schema gives the column ", Quoted{column.name()}, " the width ",
            column.width());
    if (column.role() == Column::NUMBER) numbers += column.width();
  }
  const int64_t fields = std::ranges::count(schema.column(), Column::TEXT, &Column::role);
  BatchMeta meta = {.label = {.shape = {kUnknown, 1}},
                    .dense = {.shape = {kUnknown, numbers}},
                    .sparse = {.shape = {kUnknown}, .dtype = DataType::kInt64}};
  meta.sparse.lod.Push({.offsets = nullptr, .fixed_length = fields});
  meta.sparse.lod.Push({.offsets = nullptr, .fixed_length = 1});
  return meta;
}

void ResizeBatch(const BatchMeta& meta, int64_t examples, Batch& batch) {
  batch.examples = examples;
  ResizeTensor(meta.label, examples, batch.label);
  ResizeTensor(meta.dense, examples, batch.dense);
  ResizeTensor(meta.sparse, examples, batch.sparse);
}

}  // namespace hedgerow
