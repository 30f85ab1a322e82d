#include "data/formats/frame.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "data/cells.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_scan.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

const MemoryTable& MemoryTableOf(const FileRequest& request) {
  return dynamic_cast<const MemoryTable&>(request.file_system);
}

// A record is only the number of its row, so that all threads share the work on the cells.
class MemoryRowParser final : public RecordParser {
 public:
  explicit MemoryRowParser(const FileRequest& request)
      : table_(&MemoryTableOf(request)),
        sources_(
            WithContext(request.file.path, [&] { return request.sources.Match(table_->names()); })),
        wants_others_(request.features == nullptr ||
                      std::ranges::any_of(request.schema.column(), [](const auto& column) {
                        return column.source() == kOtherSources;
                      })) {}

  void Split(std::string_view record, Row& row) const override {
    int64_t index = 0;
    std::memcpy(&index, record.data(), sizeof index);
    for (size_t column = 0; column < sources_.size(); ++column) {
      const int source = sources_[column];
      if (source == ColumnIndex::kNone && !wants_others_) continue;
      Cell& cell = source == ColumnIndex::kNone ? row.Named(table_->names()[column]) : row[source];
      cell.Set(TrimCell(table_->Text(column, index, row.NewText())));
      cell.column = static_cast<int32_t>(column + 1);
    }
    row.RequireShortCells();
  }

 private:
  const MemoryTable* table_;
  std::vector<int> sources_;
  bool wants_others_;
};

class MemoryRowReader final : public RecordReader {
 public:
  explicit MemoryRowReader(const FileRequest& request)
      : parser_(std::make_shared<MemoryRowParser>(request)),
        name_(request.file.path),
        rows_(MemoryTableOf(request).rows()) {}

  std::optional<std::string_view> Take() override {
    if (ended()) return std::nullopt;
    std::memcpy(record_.data(), &taken_, sizeof taken_);
    ++taken_;
    return std::string_view(record_.data(), sizeof taken_);
  }
  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }

  bool ended() const override { return taken_ == rows_; }
  bool WaitReadable(int /*milliseconds*/) override { return true; }
  void Refill() override {}

  const std::string& name() const override { return name_; }
  int64_t number() const override { return taken_; }
  int64_t position() const override { return taken_; }

 private:
  std::shared_ptr<const RecordParser> parser_;
  std::string name_;
  int64_t rows_;
  int64_t taken_ = 0;
  std::array<char, sizeof(int64_t) + cpu::kTextPadding> record_{};
};

std::unique_ptr<RecordReader> OpenMemoryTable(const FileRequest& request) {
  return std::make_unique<MemoryRowReader>(request);
}

void DescribeMemoryTable(const FileRequest& request, const std::vector<std::string>& /*expected*/,
                         proto::DataSchema& schema) {
  schema.set_header(true);
  for (const std::string& name : MemoryTableOf(request).names()) schema.add_file_column(name);
}

// With that name, a model's schema does not tell where its examples were.
constexpr DataFormat kMemoryFormat = {.name = "csv",
                                      .family = DataFormat::Family::kTable,
                                      .open = OpenMemoryTable,
                                      .describe = DescribeMemoryTable};

}  // namespace

void MemoryTable::RefuseBytes() { Refuse("this needs a file, and not columns in memory"); }

const DataFormat* FormatInMemory(const FileSystem& file_system) {
  return dynamic_cast<const MemoryTable*>(&file_system) != nullptr ? &kMemoryFormat : nullptr;
}

}  // namespace hedgerow
