#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "framework/tensor/shape.h"

namespace hedgerow {

// kInt32 holds positions within a batch, and never appears in a program.
enum class DataType : uint8_t { kFp32, kInt64, kInt32 };

constexpr int64_t SizeOf(DataType type) { return type == DataType::kInt64 ? 8 : 4; }

// Keys are stored as INT64 and may be read as uint64_t.
template <typename T>
constexpr DataType DataTypeOf() {
  if constexpr (std::is_same_v<T, float>) {
    return DataType::kFp32;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return DataType::kInt32;
  } else {
    static_assert(std::is_same_v<T, int64_t> || std::is_same_v<T, uint64_t>);
    return DataType::kInt64;
  }
}

inline void AppendTo(std::string& out, DataType type) {
  constexpr const char* kNames[] = {"FP32", "INT64", "INT32"};
  out += kNames[static_cast<int>(type)];
}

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

// A named slice of floats that an optimizer or a hook keeps beside some weights. It is saved with
// them, and found again by its name.
struct StateSpec {
  // kSingle is one float for a whole dense parameter; tables have no such state.
  enum class Extent : uint8_t { kPerElement, kPerRow, kSingle };

  std::string name;
  Extent extent = Extent::kPerElement;
  float initial = 0;
  // Each value is 0 or 1, so a dense parameter saves it as one bit.
  bool binary = false;

  // The slice's floats for `height` rows of `width`.
  int64_t Floats(int64_t height, int64_t width) const {
    if (extent == Extent::kSingle) return 1;
    return extent == Extent::kPerRow ? height : height * width;
  }
};

}  // namespace hedgerow
