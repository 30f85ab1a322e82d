#pragma once

#include <cstdint>

#include "framework/lod_tensor.h"

namespace hedgerow {

namespace proto {
class DataSchema;
}  // namespace proto

// Some examples, as a program's inputs. Readers fill the tensors in place, so that others may
// point to their metas and share their memory.
struct Batch {
  int64_t examples = 0;
  // FP32 [examples, 1].
  LoDTensor label;
  // FP32 [examples, numeric columns].
  LoDTensor dense;
  // INT64 [keys]. LoD level 0 holds the fields of each example, and level 1 the keys of each field.
  LoDTensor sparse;
};

struct BatchMeta {
  VarMeta label;
  VarMeta dense;
  VarMeta sparse;
};

// What a program may assume of every batch: all but the number of rows and the LoD's offsets.
BatchMeta MetaOf(const proto::DataSchema& schema);

// Gives the batch the metas and the memory of `examples` examples. Allocates nothing if it had as
// many before.
void ResizeBatch(const BatchMeta& meta, int64_t examples, Batch& batch);

}  // namespace hedgerow
