// Turns a Parquet file into rows of text for hedgerow. parquet_wire.h describes its use.
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <stdexcept>

#include "framework/base/limits.h"
#include "tools/parquet/cell_writer.h"

namespace hedgerow::parquet_helper {
namespace {

using parquet::arrow::FileReader;
using parquet_wire::Kind;

// A fault of the file that is not damage.
struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void Must(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <typename T>
T Must(arrow::Result<T> result) {
  Must(result.status());
  return std::move(result).ValueUnsafe();
}

std::unique_ptr<FileReader> OpenInput() {
  // Arrow's own allocator reserves more address space than `ulimit -v` may allow.
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  // Pages are read as they are needed, so that memory does not grow with the row groups.
  parquet::ReaderProperties file_properties(pool);
  file_properties.enable_buffered_stream();
  file_properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(true);
  // Nanoseconds would overflow on dates such as 9999-12-31.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

  parquet::arrow::FileReaderBuilder builder;
  Must(builder.Open(Must(arrow::io::ReadableFile::Open(STDIN_FILENO, pool)), file_properties));
  return Must(builder.memory_pool(pool)->properties(properties)->Build());
}

// The members of a struct are columns of their own.
struct Column {
  std::string name;
  // Empty if its values can be read.
  std::string unreadable_type;
  // Its number among the file's columns of single values.
  int leaf;
};

void AddColumns(const parquet::arrow::SchemaField& node, const std::string& prefix,
                std::vector<Column>& columns) {
  const std::string name = prefix + node.field->name();
  const std::shared_ptr<arrow::DataType>& type = node.field->type();
  if (type->id() == arrow::Type::STRUCT) {
    for (const auto& child : node.children) AddColumns(child, name + ".", columns);
    return;
  }
  const auto empty = arrow::MakeEmptyArray(type, arrow::system_memory_pool());
  if (empty.ok() && CellWriterFor(**empty)) {
    const int leaf = node.is_leaf() ? node.column_index : node.children.at(0).column_index;
    columns.push_back({name, "", leaf});
  } else {
    columns.push_back({name, type->ToString(), -1});
  }
}

std::vector<Column> ColumnsOf(const FileReader& file) {
  std::vector<Column> columns;
  for (const auto& node : file.manifest().schema_fields) {
    // pandas stores an index that has no name under this one.
    if (!node.field->name().starts_with("__index_level_")) AddColumns(node, "", columns);
  }
  return columns;
}

void AddLeaves(const std::shared_ptr<arrow::Array>& array, arrow::ArrayVector& leaves) {
  if (array->type_id() != arrow::Type::STRUCT) {
    leaves.push_back(array);
    return;
  }
  const auto& members = static_cast<const arrow::StructArray&>(*array);
  for (const auto& member : Must(members.Flatten(arrow::system_memory_pool()))) {
    AddLeaves(member, leaves);
  }
}

class Converter {
 public:
  explicit Converter(Output& output) : output_(&output) {}

  void WriteContents(FileReader& file) {
    for (const Column& column : ColumnsOf(file)) {
      output_->Begin(Kind::kColumn);
      output_->AddText(column.name);
      output_->AddText(column.unreadable_type);
      if (IsTooLarge()) throw TooLarge("the name or the type of a column has more than 1 MiB");
      output_->End();
    }
    const int64_t rows = file.parquet_reader()->metadata()->num_rows();
    output_->Send(Kind::kRowCount, {reinterpret_cast<const char*>(&rows), sizeof(rows)});
  }

  void WriteRows(FileReader& file, std::string_view choice) {
    const std::vector<Column> columns = ColumnsOf(file);
    if (choice.size() != columns.size()) throw std::runtime_error("it changed while it was read");
    std::vector<int> leaves;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (choice[i] == '1') leaves.push_back(columns[i].leaf);
    }
    constexpr int64_t kBatchCells = 1 << 16;
    file.set_batch_size(std::clamp<int64_t>(kBatchCells / (std::ssize(leaves) + 1), 64, 1024));
    // A group at a time, as Arrow cannot join the dictionaries of two in a nested column.
    for (int group = 0; group < file.num_row_groups(); ++group) {
      const auto batches = Must(file.GetRecordBatchReader({group}, leaves));
      while (const auto batch = Must(batches->Next())) WriteBatch(*batch);
    }
    const int64_t listed = file.parquet_reader()->metadata()->num_rows();
    if (rows_ != listed) throw std::runtime_error("it lists " + std::to_string(listed) + " rows");
  }

  int64_t rows() const { return rows_; }

 private:
  bool IsTooLarge() const { return output_->body_bytes() > limits::kDataLineBytes; }

  void WriteBatch(const arrow::RecordBatch& batch) {
    Must(batch.ValidateFull());
    arrow::ArrayVector leaves;
    for (const auto& array : batch.columns()) AddLeaves(array, leaves);
    std::vector<CellWriter> writers;
    writers.reserve(leaves.size());
    for (const auto& leaf : leaves) writers.push_back(CellWriterFor(*leaf));
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      output_->Begin(Kind::kRow);
      for (const CellWriter& write : writers) write(row, *output_);
      if (IsTooLarge()) {
        throw TooLarge("row " + std::to_string(rows_ + 1) +
                       " has more than 1 MiB of text, the limit");
      }
      output_->End();
      ++rows_;
    }
  }

  Output* output_;
  int64_t rows_ = 0;
};

// `choice` is null for the list of columns.
void Convert(const char* choice) {
  Output output;
  Converter converter(output);
  try {
    const std::unique_ptr<FileReader> file = OpenInput();
    if (choice == nullptr) {
      converter.WriteContents(*file);
    } else {
      converter.WriteRows(*file, choice);
    }
    output.Send(Kind::kEnd, "");
  } catch (const std::bad_alloc&) {
    output.Send(Kind::kFailure, "out of memory while reading Parquet");
  } catch (const TooLarge& error) {
    output.Send(Kind::kBadFile, error.what());
  } catch (const std::exception& error) {
    const int64_t rows = converter.rows();
    const std::string place = rows > 0 ? " after row " + std::to_string(rows) : "";
    output.Send(Kind::kBadFile, "the Parquet file is damaged" + place + ": " +
                                    std::string(error.what()).substr(0, 300));
  }
  output.Flush();
}

}  // namespace
}  // namespace hedgerow::parquet_helper

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || argv[1] != hedgerow::parquet_wire::kVersion) {
    static_cast<void>(std::fputs(
        "hedgerow-parquet serves only the hedgerow that it was built with, which starts it.\n",
        stderr));
    return 2;
  }
  hedgerow::parquet_helper::Convert(argv[2]);
  return 0;
}
