#pragma once

#include <cstdint>

#include "framework/tensor/data_type.h"
#include "framework/tensor/lod.h"
#include "framework/tensor/shape.h"

namespace hedgerow {

// Programs call both of the last two SELECTED_ROWS: one that no operator writes is a table.
enum class VarKind : uint8_t { kTensor, kSelectedRows, kTable };

inline void AppendTo(std::string& out, VarKind kind) {
  constexpr const char* kNames[] = {"a dense tensor", "a sparse gradient (SELECTED_ROWS)",
                                    "a table (SELECTED_ROWS)"};
  out += kNames[static_cast<int>(kind)];
}

// All that shape inference sees of a variable. Rows and tables have the shape [-1, width].
struct VarMeta {
  Shape shape;
  Lod lod = {};
  DataType dtype = DataType::kFp32;
  VarKind kind = VarKind::kTensor;
};

inline VarMeta SelectedRowsMeta(int64_t width) {
  return {.shape = {kUnknown, width}, .kind = VarKind::kSelectedRows};
}

}  // namespace hedgerow
