#pragma once

#include "executor/program/program_io.h"
#include "tests/operators/gradient_check.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {

// Three examples of a table.
struct TableShape {
  int64_t numbers;
  // The keys in each field of each example in turn.
  std::vector<int64_t> keys;
};

// With no numeric column, no categorical one, neither, ragged fields, and only empty ones.
inline std::vector<TableShape> AwkwardTables() {
  return {{0, {1, 1, 1}}, {2, {}}, {0, {}}, {1, {2, 0, 0, 0, 1, 3}}, {1, {0, 0, 0}}};
}

// A step of a click model in models/ on such a table, with values and weights. It fetches the loss.
inline TrainingCase ShippedStep(const std::string& model, const TableShape& table) {
  const int64_t fields = std::ssize(table.keys) / 3;
  std::vector<int64_t> offsets = {0};
  for (const int64_t count : table.keys) offsets.push_back(offsets.back() + count);
  const std::vector<int64_t> examples = {0, fields, 2 * fields, 3 * fields};
  Lod lod;
  lod.Push({std::make_shared<std::vector<int64_t>>(examples), fields});
  lod.Push({std::make_shared<std::vector<int64_t>>(offsets)});
  TrainingCase step{ReadProgram(LocalFileSystem(), SourcePath("models/" + model + ".pbtxt"), {}),
                    {.fetches = {"loss"}},
                    {{"label", Floats({3, 1}, {1, 0, 1})},
                     {"weight", Floats({3, 1}, {2, 0.5, 0})},
                     {"counts", Floats({3, table.numbers})},
                     {"ids", Ints({offsets.back()}, {})},
                     {"id_values", Floats({offsets.back(), 1})}}};
  // Wide layers would only be slow.
  for (OpDesc& op : step.program.ops) {
    if (op.type == "fc" && op.attrs.Get<int64_t>("size") > 1) op.attrs.Set("size", int64_t{8});
  }
  for (auto& [name, tensor] : step.feeds) {
    VarMeta declared{tensor.shape().With(0, kUnknown), {}, tensor.dtype()};
    if (name.starts_with("id")) {
      tensor.meta().lod = lod;
      declared.lod.Push({nullptr, fields});
      declared.lod.Push({});
    }
    step.program.vars.push_back({.name = name, .meta = declared});
  }
  return step;
}

}  // namespace hedgerow::testing
