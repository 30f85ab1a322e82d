#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/tensor/lod_tensor.h"

namespace hedgerow {

namespace proto {
class DataSchema;
}  // namespace proto

// The inputs that some columns make, as tensors or as their metas.
template <typename Tensor>
struct Inputs {
  // FP32 [examples, numeric columns].
  Tensor dense;
  // INT64 [keys]. LoD level 0 holds the fields of each example, and level 1 the keys of each field.
  Tensor sparse;
  // FP32 [keys, 1], with the same LoD. A batch fills it only if some column is `valued`.
  Tensor values;
};

// The text of the columns that a caller has asked for beside the inputs, example by example.
class CarriedCells {
 public:
  void Reset(size_t columns) {
    columns_ = columns;
    text_.clear();
    ends_.assign(1, 0);
  }
  void Add(std::string_view cell) { ends_.push_back(text_.append(cell).size()); }

  size_t columns() const { return columns_; }
  std::string_view at(int64_t example, size_t column) const {
    const size_t cell = static_cast<size_t>(example) * columns_ + column;
    return std::string_view(text_).substr(ends_[cell], ends_[cell + 1] - ends_[cell]);
  }

 private:
  size_t columns_ = 0;
  std::string text_;
  std::vector<size_t> ends_;
};

// Some examples, as a program's inputs. Readers fill the tensors in place, so that others may
// point to their metas and share their memory. Its own inputs are those of the columns in no group.
struct Batch : Inputs<LoDTensor> {
  // The examples that this rank has, which may be none.
  int64_t examples = 0;
  // The examples in the whole batch, over all ranks.
  int64_t whole_examples = 0;
  // A hash of the records of all shares, equal on ranks that read equal files. It is 0 for a single
  // rank, and with a cache.
  uint64_t digest = 0;
  // FP32 [examples, labels]. Data with no label has one, which is 0.
  LoDTensor label;
  // Like `label`: the example's weight, or 0 for a label that it lacks.
  LoDTensor weight;
  // In the order of BatchMeta::groups.
  std::vector<Inputs<LoDTensor>> groups;
  CarriedCells carried;
  // While training with a TIME column: the latest day so far, at which the whole batch lies.
  std::optional<int64_t> day;
};

struct InputsMeta : Inputs<VarMeta> {
  // The group's name.
  std::string name;
  // If this is false, every value is 1.
  bool valued = false;
};

// What a schema has recorded of a label, if a program has asked for it.
struct LabelMeta {
  // Otherwise it lies from 0 to 1, or is a class.
  bool is_value = false;
  std::optional<double> mean = std::nullopt;
  double std = 1;
  // Empty unless it is a class.
  std::vector<double> class_shares = {};
};

struct BatchMeta : InputsMeta {
  // The weights have the same meta.
  VarMeta label;
  std::vector<LabelMeta> labels;
  // If this is false, every weight is 1.
  bool weighted = false;
  // Whether a TIME column says when the tables' days end.
  bool timed = false;
  // In the order in which the schema first names them.
  std::vector<InputsMeta> groups;
};

// What a program may assume of every batch: all but the number of rows and the LoD's offsets.
BatchMeta MetaOf(const proto::DataSchema& schema);

}  // namespace hedgerow
