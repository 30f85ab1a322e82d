// Writes Parquet files for the tests.
//
//   write_parquet FILE CODEC ROWS_PER_GROUP < COLUMNS
//
// Each line of the input is a column: its name, one of the types below and a JSON array of its
// values, with spaces between.
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include <iostream>
#include <map>

namespace {

std::shared_ptr<arrow::DataType> TypeNamed(const std::string& name) {
  const auto words = arrow::dictionary(arrow::int32(), arrow::utf8());
  const auto user = arrow::struct_(
      {{"id", arrow::int64()},
       {"home", arrow::struct_({{"city", arrow::utf8()}, {"tags", arrow::list(arrow::utf8())}})}});
  const std::map<std::string, std::shared_ptr<arrow::DataType>> types = {
      {"null", arrow::null()},
      {"bool", arrow::boolean()},
      {"int8", arrow::int8()},
      {"int16", arrow::int16()},
      {"int32", arrow::int32()},
      {"int64", arrow::int64()},
      {"uint8", arrow::uint8()},
      {"uint16", arrow::uint16()},
      {"uint32", arrow::uint32()},
      {"uint64", arrow::uint64()},
      {"float16", arrow::float16()},
      {"float32", arrow::float32()},
      {"float64", arrow::float64()},
      {"decimal", arrow::decimal128(22, 2)},
      {"string", arrow::utf8()},
      {"large_string", arrow::large_utf8()},
      {"binary", arrow::binary()},
      {"dictionary", words},
      {"date", arrow::date32()},
      {"time", arrow::time64(arrow::TimeUnit::MICRO)},
      {"timestamp", arrow::timestamp(arrow::TimeUnit::NANO)},
      {"zoned_timestamp", arrow::timestamp(arrow::TimeUnit::MILLI, "Europe/Berlin")},
      {"strings", arrow::list(arrow::utf8())},
      {"dictionaries", arrow::list(words)},
      {"uint64s", arrow::large_list(arrow::uint64())},
      {"pair", arrow::fixed_size_list(arrow::float32(), 2)},
      {"user", user},
      {"users", arrow::list(user)},
      {"map", arrow::map(arrow::utf8(), arrow::int64())},
  };
  return types.at(name);
}

arrow::Status WriteColumns(const std::string& path, const std::string& codec, int64_t group_rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  std::string name;
  std::string type;
  std::string values;
  while (std::cin >> name >> type && std::getline(std::cin, values)) {
    fields.push_back(arrow::field(name, TypeNamed(type)));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                          arrow::json::ArrayFromJSONString(TypeNamed(type), values));
  }
  ARROW_ASSIGN_OR_RAISE(const auto compression, arrow::util::Codec::GetCompressionType(codec));
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  return parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(), file,
      group_rows,
      parquet::WriterProperties::Builder()
          .compression(compression)
          ->enable_page_checksum()
          ->build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build());
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an unknown type is a mistake in a test
int main(int argc, char** argv) {
  const arrow::Status status = argc == 4 ? WriteColumns(argv[1], argv[2], std::stoll(argv[3]))
                                         : arrow::Status::Invalid("three arguments are needed");
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 1;
}
