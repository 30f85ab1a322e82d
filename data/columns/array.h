#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// The structs of the Arrow C data interface, which Arrow's specification fixes. Its guard lets a
// program include Arrow's own header too.
// NOLINTBEGIN(readability-identifier-naming)
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
#endif
// NOLINTEND(readability-identifier-naming)

namespace hedgerow {

// A view of some values in Arrow's layout, with their type. Frames, Parquet files and NumPy all
// hand over their columns so.
struct Array {
  // These formats add to Arrow's. The second buffer has a bool, a std::string or a Value for each.
  static constexpr std::string_view kBools = "$b";
  static constexpr std::string_view kStrings = "$s";
  static constexpr std::string_view kValues = "$v";
  // The size of a buffer whose maker is trusted to have made it long enough.
  static constexpr size_t kTrusted = size_t{1} << 60;
  // The deepest that arrays may nest.
  static constexpr int kMostDepth = 64;

  struct Buffer {
    const char* bytes = nullptr;
    size_t size = 0;
  };
  static Buffer Trusted(const void* bytes) {
    return {static_cast<const char*>(bytes), bytes != nullptr ? kTrusted : 0};
  }

  // As in ArrowSchema, such as "l" for int64. With a dictionary, it is that of the indices.
  std::string format;
  std::string name = {};
  // The type's name for people, if the format will not do.
  std::string type = {};
  bool is_uuid = false;
  int64_t length = 0;
  int64_t offset = 0;
  std::vector<Buffer> buffers = {};
  std::vector<Array> children = {};
  std::shared_ptr<const Array> dictionary = nullptr;
  // The bytes from one value of a fixed size to the next, if they are not neighbours.
  int64_t stride = 0;
  // Keeps the buffers, and those of the children, alive. Null if the caller does that.
  std::shared_ptr<const void> owner = nullptr;
};

// Takes all arrays of the stream without copying their buffers, and releases it. A stream with none
// gives one that is empty.
std::vector<Array> ImportArrays(ArrowArrayStream& stream);

}  // namespace hedgerow
