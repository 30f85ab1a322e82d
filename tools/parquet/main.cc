// Reads Parquet files for hedgerow, and sends it their columns. parquet_wire.h describes its use.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <malloc.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <future>
#include <new>
#include <optional>
#include <stdexcept>

#include "data/formats/parquet_wire.h"

namespace hedgerow::parquet_helper {
namespace {

using parquet_wire::Kind;

// Arrow's own allocator reserves more address space than `ulimit -v` may allow.
arrow::MemoryPool* Pool() { return arrow::system_memory_pool(); }

void Must(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <typename T>
T Must(arrow::Result<T> result) {
  Must(result.status());
  return std::move(result).ValueUnsafe();
}

class Reply {
 public:
  Kind kind = Kind::kEnd;

  void AddBytes(std::string_view bytes) { pieces_.back().own += bytes; }
  void AddNumber(int64_t number) { AddBytes({reinterpret_cast<char*>(&number), sizeof number}); }

  // `values` is null for the type alone. Its buffers are sent from where they lie.
  void AddStruct(const arrow::DataType& type, std::shared_ptr<const arrow::ArrayData> values) {
    kept_ = std::move(values);
    ArrowSchema formats{};
    Must(arrow::ExportType(type, &formats));
    AddArray(formats, type, kept_.get());
    formats.release(&formats);
  }

  int64_t Size() const {
    int64_t size = 0;
    for (const Piece& piece : pieces_) size += std::ssize(piece.own) + std::ssize(piece.buffer);
    return size;
  }

  // Returns whether anyone still listens.
  bool Send() const {
    const int64_t size = Size();
    const auto put = [](std::string_view bytes) {
      return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size();
    };
    return std::fputc(static_cast<char>(kind), stdout) != EOF &&
           std::fwrite(&size, sizeof size, 1, stdout) == 1 &&
           std::ranges::all_of(
               pieces_, [&](const Piece& piece) { return put(piece.own) && put(piece.buffer); }) &&
           std::fflush(stdout) == 0;
  }

 private:
  struct Piece {
    std::string own;
    std::string_view buffer;
  };

  void AddText(std::string_view text) {
    AddNumber(std::ssize(text));
    AddBytes(text);
  }

  void AddArray(const ArrowSchema& formats, const arrow::DataType& type,
                const arrow::ArrayData* values) {
    const auto* extension = type.id() == arrow::Type::EXTENSION
                                ? static_cast<const arrow::ExtensionType*>(&type)
                                : nullptr;
    const arrow::DataType& storage = extension != nullptr ? *extension->storage_type() : type;
    AddText(formats.format);
    AddText(formats.name != nullptr ? formats.name : "");
    AddText(values == nullptr && storage.id() != arrow::Type::STRUCT ? type.ToString() : "");
    AddNumber(extension != nullptr && extension->extension_name() == "arrow.uuid" ? 1 : 0);
    AddNumber(values != nullptr ? values->length : 0);
    AddNumber(values != nullptr ? values->offset : 0);
    AddNumber(values != nullptr ? std::ssize(values->buffers) : 0);
    for (size_t i = 0; values != nullptr && i < values->buffers.size(); ++i) {
      const bool is_needless = !values->buffers[i] || (i == 0 && values->GetNullCount() == 0);
      const std::string_view bytes = is_needless ? "" : std::string_view(*values->buffers[i]);
      AddNumber(std::ssize(bytes));
      pieces_.back().buffer = bytes;
      pieces_.emplace_back();
    }
    AddNumber(formats.n_children);
    for (int i = 0; i < formats.n_children; ++i) {
      AddArray(*formats.children[i], *storage.field(i)->type(),
               values != nullptr ? values->child_data.at(i).get() : nullptr);
    }
    AddNumber(formats.dictionary != nullptr ? 1 : 0);
    if (formats.dictionary == nullptr) return;
    AddArray(*formats.dictionary, *static_cast<const arrow::DictionaryType&>(storage).value_type(),
             values != nullptr ? values->dictionary.get() : nullptr);
  }

  std::vector<Piece> pieces_ = {{}};
  std::shared_ptr<const arrow::ArrayData> kept_;
};

// Whether a column is text with a small dictionary, as far as the first row group shows. Its
// indices are quicker to decode, send and hash than its words.
bool HasFewWords(const parquet::FileMetaData& file, int leaf) {
  constexpr int64_t kMostDictionaryBytes = 48 << 10;
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
  constexpr int64_t kFewestRows = 1000;
  if (file.num_rows() < kFewestRows || file.num_row_groups() == 0 ||
      column.max_repetition_level() > 0 || !column.logical_type()->is_string())
    return false;
  const auto chunk = file.RowGroup(0)->ColumnChunk(leaf);
  return chunk->has_dictionary_page() &&
         chunk->data_page_offset() - chunk->dictionary_page_offset() <= kMostDictionaryBytes;
}

// One file at a time.
class Session {
 public:
  Kind Answer(Kind request, const std::string& body, Reply& reply) {
    if (request == Kind::kOpen) return Open(body, reply);
    if (!file_) throw std::runtime_error("no file is open");
    if (request == Kind::kRead) {
      std::vector<int64_t> leaves(body.size() / sizeof(int64_t));
      body.copy(reinterpret_cast<char*>(leaves.data()), leaves.size() * sizeof(int64_t));
      leaves_.assign(leaves.begin(), leaves.end());
    }
    return Next(reply);
  }

  int64_t rows() const { return rows_; }

 private:
  Kind Open(const std::string& path, Reply& reply) {
    batches_.reset();
    file_.reset();
    rows_ = group_ = 0;
    // Pages are read as they are needed, so that memory does not grow with the row groups.
    parquet::ReaderProperties file_properties(Pool());
    file_properties.enable_buffered_stream();
    file_properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true);
    // Nanoseconds would overflow on dates such as 9999-12-31.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    Must(builder.Open(Must(arrow::io::ReadableFile::Open(path, Pool())), file_properties));
    const parquet::FileMetaData& metadata = *builder.raw_reader()->metadata();
    for (int leaf = 0; leaf < metadata.num_columns(); ++leaf)
      properties.set_read_dictionary(leaf, HasFewWords(metadata, leaf));
    file_ = Must(builder.memory_pool(Pool())->properties(properties)->Build());

    std::shared_ptr<arrow::Schema> schema;
    Must(file_->GetSchema(&schema));
    reply.AddNumber(Metadata().num_rows());
    reply.AddStruct(*arrow::struct_(schema->fields()), nullptr);
    return Kind::kContents;
  }

  const parquet::FileMetaData& Metadata() const { return *file_->parquet_reader()->metadata(); }

  // As many as take a few megabytes, by what the file says of the group.
  int64_t RowsInABatch() const {
    constexpr double kBatchBytes = 4 << 20;
    constexpr double kLeastValueBytes = 8;
    const std::unique_ptr<parquet::RowGroupMetaData> group = Metadata().RowGroup(group_);
    double bytes = 1;
    for (const int leaf : leaves_) {
      const auto column = group->ColumnChunk(leaf);
      bytes += std::max(static_cast<double>(column->total_uncompressed_size()),
                        kLeastValueBytes * static_cast<double>(column->num_values()));
    }
    const double rows = kBatchBytes / std::max(bytes, 1.0) * static_cast<double>(group->num_rows());
    return static_cast<int64_t>(std::clamp(rows, 16.0, 16384.0));
  }

  Kind Next(Reply& reply) {
    std::shared_ptr<arrow::RecordBatch> batch = batches_ ? Must(batches_->Next()) : nullptr;
    // A group at a time, as Arrow cannot join the dictionaries of two in a nested column.
    for (; !batch && group_ < file_->num_row_groups(); ++group_) {
      file_->set_batch_size(RowsInABatch());
      batches_ = Must(file_->GetRecordBatchReader({group_}, leaves_));
      batch = Must(batches_->Next());
    }
    if (!batch) {
      const int64_t listed = Metadata().num_rows();
      if (rows_ != listed) throw std::runtime_error("it lists " + std::to_string(listed) + " rows");
      return Kind::kEnd;
    }
    const std::shared_ptr<arrow::StructArray> table = Must(Lightened(batch)->ToStructArray());
    reply.AddStruct(*table->type(), table->data());
    rows_ += batch->num_rows();
    return Kind::kBatch;
  }

  // Each batch carries its whole dictionary, so one that is longer than the batch is spelt out.
  static std::shared_ptr<arrow::RecordBatch> Lightened(std::shared_ptr<arrow::RecordBatch> batch) {
    arrow::compute::ExecContext context(Pool());
    for (int i = 0; i < batch->num_columns(); ++i) {
      const auto coded = std::dynamic_pointer_cast<arrow::DictionaryArray>(batch->column(i));
      if (!coded || coded->dictionary()->length() <= coded->length()) continue;
      const auto words = Must(arrow::compute::Take(*coded->dictionary(), *coded->indices(),
                                                   arrow::compute::TakeOptions(), &context));
      batch = Must(batch->SetColumn(i, batch->schema()->field(i)->WithType(words->type()), words));
    }
    return batch;
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::vector<int> leaves_;
  int group_ = 0;
  int64_t rows_ = 0;
};

bool ReadRequest(Kind& kind, std::string& body) {
  int64_t size = 0;
  if (std::fread(&kind, 1, 1, stdin) != 1 || std::fread(&size, sizeof size, 1, stdin) != 1) {
    return false;
  }
  body.resize(size);
  return std::fread(body.data(), 1, body.size(), stdin) == body.size();
}

Reply AnswerOrFailure(Session& session, Kind request, const std::string& body) {
  const auto failure = [](Kind kind, const std::string& message) {
    Reply reply;
    reply.kind = kind;
    reply.AddBytes(message);
    return reply;
  };
  try {
    Reply reply;
    reply.kind = session.Answer(request, body, reply);
    return reply;
  } catch (const std::bad_alloc&) {
    return failure(Kind::kFailure, "out of memory while reading Parquet");
  } catch (const std::exception& error) {
    const int64_t rows = session.rows();
    const std::string place = rows > 0 ? " after row " + std::to_string(rows) : "";
    return failure(Kind::kBadFile, "the Parquet file is damaged" + place + ": " + error.what());
  }
}

// A long batch does not fit in the pipe, so the next is decoded while it waits to be read.
void Serve() {
  constexpr int64_t kLongReplyBytes = 1 << 20;
  Session session;
  std::optional<Reply> ahead;
  Kind request = Kind::kOpen;
  for (std::string body; ReadRequest(request, body);) {
    const Reply reply = ahead && request == Kind::kNext ? std::move(*ahead)
                                                        : AnswerOrFailure(session, request, body);
    ahead.reset();
    const bool is_long = reply.kind == Kind::kBatch && reply.Size() > kLongReplyBytes;
    const auto send = [&] { return reply.Send(); };
    std::future<bool> sent = is_long ? std::async(send) : std::async(std::launch::deferred, send);
    if (is_long) ahead = AnswerOrFailure(session, Kind::kNext, "");
    if (!sent.get()) return;
  }
}

}  // namespace
}  // namespace hedgerow::parquet_helper

int main(int argc, char** argv) {
  if (argc != 2 || argv[1] != hedgerow::parquet_wire::kVersion) {
    static_cast<void>(std::fputs(
        "hedgerow-parquet serves only the hedgerow that it was built with, which starts it.\n",
        stderr));
    return 2;
  }
  // Each batch frees what the next needs again, so malloc must not give that back to the system.
  constexpr int kKeptBytes = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kKeptBytes);
  hedgerow::parquet_helper::Serve();
  return 0;
}
