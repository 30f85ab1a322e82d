#include "data/formats/parquet_stream.h"

#include "data/formats/parquet_wire.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Takes the parts of a message from its front.
class WireCursor {
 public:
  explicit WireCursor(std::string_view bytes) : rest_(bytes) {}

  static void Expect(bool condition) {
    if (!condition) throw Error(StrCat("the output of ", parquet_wire::kProgram, " is garbled"));
  }

  int64_t Number() {
    int64_t number = 0;
    std::memcpy(&number, Bytes(sizeof number).data(), sizeof number);
    Expect(number >= 0);
    return number;
  }

  // The rest is a struct.
  ColumnBatch Columns() {
    const Array table = TakeArray(0);
    Expect(rest_.empty() && table.format == "+s");
    ColumnBatch batch{table.length};
    TypedColumn::Flatten(table, "", batch.columns);
    return batch;
  }

 private:
  std::string_view Bytes(size_t size) {
    Expect(size <= rest_.size());
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  std::string_view Text() { return Bytes(Number()); }

  Array TakeArray(int depth) {
    Require(depth < Array::kMostDepth, "columns are nested more than ", Array::kMostDepth, " deep");
    Array array{.format = std::string(Text()),
                .name = std::string(Text()),
                .type = std::string(Text()),
                .is_uuid = Number() != 0,
                .length = Number(),
                .offset = Number()};
    // Our own formats hold pointers.
    Expect(!array.format.starts_with('$'));
    for (int64_t count = Number(); count > 0; --count) {
      const std::string_view buffer = Text();
      array.buffers.push_back({buffer.data(), buffer.size()});
    }
    for (int64_t count = Number(); count > 0; --count)
      array.children.push_back(TakeArray(depth + 1));
    if (Number() != 0) array.dictionary = std::make_shared<Array>(TakeArray(depth + 1));
    return array;
  }

  std::string_view rest_;
};

}  // namespace

ParquetContents DecodeParquetContents(std::string_view body) {
  WireCursor cursor(body);
  return {cursor.Number(), cursor.Columns().columns};
}

ColumnBatch DecodeParquetBatch(std::string_view body) { return WireCursor(body).Columns(); }

}  // namespace hedgerow
