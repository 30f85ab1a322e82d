#include "tests/support/wire_arrays.h"

#include "data/formats/parquet_stream.h"
#include "framework/base/text.h"
#include "framework/checkpoint/file_format.h"

namespace hedgerow::testing {
namespace {

using WireParts = std::vector<std::string>;

std::string WireNumber(int64_t number) { return checkpoint::BytesOf(number); }
std::string WireText(const std::string& text) { return WireNumber(std::ssize(text)) + text; }

template <typename Number>
std::string Packed(std::initializer_list<Number> numbers) {
  std::string bytes;
  for (const Number number : numbers) bytes += checkpoint::BytesOf(number);
  return bytes;
}

std::string WireArray(const std::string& format, int64_t length, const WireParts& buffers,
                      const WireParts& children = {}, const std::string& dictionary = "") {
  std::string bytes = WireText(format) + WireText("c") + WireText("") + WireNumber(0) +
                      WireNumber(length) + WireNumber(0) + WireNumber(std::ssize(buffers));
  for (const std::string& buffer : buffers) bytes += WireText(buffer);
  bytes += WireNumber(std::ssize(children)) + Join(children, "");
  return bytes + WireNumber(dictionary.empty() ? 0 : 1) + dictionary;
}

}  // namespace

std::string SampleWireBatch() {
  const std::string not_second = "\x05";
  const std::string words = WireArray("u", 3, {"", Packed<int32_t>({0, 1, 3, 3}), "abc"});
  const std::string numbers = WireArray("s", 3, {not_second, Packed<int16_t>({-1, 2, 3})});
  const std::string views = Packed<int32_t>({2, 'h' | 'i' << 8, 0, 0, 13, 0, 0, 1, 0, 0, 0, 0});
  return WireArray(
      "+s", 3, {""},
      {words, numbers, WireArray("b", 3, {"", "\x01"}),
       WireArray("vu", 3, {"", views, "-thirteenbytes"}),
       WireArray("c", 3, {"", Packed<int8_t>({1, 1, 0})}, {}, words),
       WireArray("+l", 3, {"", Packed<int32_t>({0, 2, 2, 3})}, {numbers}),
       WireArray("+vL", 3, {"", Packed<int64_t>({2, 0, 0}), Packed<int64_t>({1, 0, 1})}, {numbers}),
       WireArray("+w:1", 3, {""}, {words}), WireArray("+s", 3, {not_second}, {words}),
       WireArray("d:5,2,32", 3, {"", Packed<int32_t>({-256, 5, 0})}),
       WireArray("tsm:UTC", 3, {not_second, Packed<int64_t>({-1, 0, 86400000})})});
}

std::vector<std::string> RowsOfWireBatch(std::string_view body, int64_t most_rows) {
  const ColumnBatch batch = DecodeParquetBatch(body);
  const ColumnIndex none;
  Row row(none);
  std::vector<std::string> rows;
  for (int64_t at = 0; at < std::min(batch.rows, most_rows); ++at) {
    std::vector<std::string> cells;
    for (const TypedColumn& column : batch.columns) {
      if (!column.unreadable_type().empty()) continue;
      row.Clear();
      Cell cell;
      column.Read(at, cell, row);
      std::vector<std::string> items;
      for (const Cell::Item& item : cell.items()) items.emplace_back(item.text);
      cells.push_back(column.is_list() ? "[" + Join(items, ",") + "]" : std::string(cell.text()));
    }
    rows.push_back(Join(cells, "|"));
  }
  return rows;
}

}  // namespace hedgerow::testing
