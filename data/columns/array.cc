#include "data/columns/array.h"

#include <cstring>
#include <utility>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Calls the `release` of one of Arrow's structs, unless it has been released.
template <typename Struct>
struct Released : Struct {
  explicit Released(const Struct& taken = {}) : Struct(taken) {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

// The metadata is a count of pairs, and then each key and value after its size.
bool IsUuid(const char* metadata) {
  if (metadata == nullptr) return false;
  const auto take_size = [&] {
    int32_t size = 0;
    std::memcpy(&size, std::exchange(metadata, metadata + sizeof size), sizeof size);
    return size;
  };
  const auto take_text = [&] {
    const int32_t size = take_size();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (int32_t pairs = take_size(); pairs > 0; --pairs) {
    const std::string_view key = take_text();
    if (take_text() == "arrow.uuid" && key == "ARROW:extension:name") return true;
  }
  return false;
}

// `values` is null for the type alone.
Array ViewOf(const ArrowSchema& type, const ArrowArray* values, int depth) {
  Require(depth < Array::kMostDepth, "columns are nested more than ", Array::kMostDepth, " deep");
  Array array{.format = type.format,
              .name = type.name != nullptr ? type.name : "",
              .is_uuid = IsUuid(type.metadata)};
  if (values != nullptr) {
    array.length = values->length;
    array.offset = values->offset;
    for (int64_t i = 0; i < values->n_buffers; ++i) {
      const bool is_needless = i == 0 && values->null_count == 0;
      array.buffers.push_back(Array::Trusted(is_needless ? nullptr : values->buffers[i]));
    }
  }
  for (int64_t i = 0; i < type.n_children; ++i) {
    array.children.push_back(
        ViewOf(*type.children[i], values != nullptr ? values->children[i] : nullptr, depth + 1));
  }
  if (type.dictionary != nullptr) {
    array.dictionary = std::make_shared<Array>(
        ViewOf(*type.dictionary, values != nullptr ? values->dictionary : nullptr, depth + 1));
  }
  return array;
}

}  // namespace

std::vector<Array> ImportArrays(ArrowArrayStream& stream) {
  Require(stream.release != nullptr, "the Arrow stream has been read already");
  Released<ArrowArrayStream> source(stream);
  stream.release = nullptr;
  const auto require = [&](int code) {
    if (code == 0) return;
    const char* reason = source.get_last_error(&source);
    Refuse("the Arrow stream failed: ", reason != nullptr ? reason : std::strerror(code));
  };
  Released<ArrowSchema> type;
  require(source.get_schema(&source, &type));
  std::vector<Array> arrays;
  while (true) {
    const auto values = std::make_shared<Released<ArrowArray>>();
    require(source.get_next(&source, values.get()));
    if (values->release == nullptr) break;
    arrays.push_back(ViewOf(type, values.get(), 0));
    arrays.back().owner = values;
  }
  if (arrays.empty()) arrays.push_back(ViewOf(type, nullptr, 0));
  return arrays;
}

}  // namespace hedgerow
