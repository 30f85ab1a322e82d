#include "data/formats/slot_parser.h"

#include <algorithm>

#include "data/features/schema_check.h"

namespace hedgerow {
namespace {

constexpr int64_t kPeekedLines = 10000;
constexpr int64_t kPeekedBytes = int64_t{16} << 20;

bool IsReadInTheHead(const proto::DataSchema::Column& column) {
  return column.role() == proto::DataSchema::Column::LABEL ||
         column.role() == proto::DataSchema::Column::WEIGHT ||
         column.role() == proto::DataSchema::Column::TIME;
}

}  // namespace

void AddFixedColumn(std::string_view name, proto::DataSchema::Column::Role role,
                    proto::DataSchema& schema) {
  proto::DataSchema::Column& column = *schema.add_column();
  column.set_name(std::string(name));
  column.set_role(role);
}

bool IsSampling(const ReadRequest& request) { return request.schema.column().empty(); }

void PeekLines(const FileRequest& request, char comment, FunctionRef<void(std::string_view)> take) {
  FileRequest peek = request;
  peek.access = Access::kPeek;
  const std::unique_ptr<RecordReader> reader = OpenLines(peek, nullptr, comment);
  for (int64_t lines = 0, bytes = 0; lines < kPeekedLines && bytes < kPeekedBytes; ++lines) {
    const std::optional<std::string_view> line = ReadRecord(*reader);
    if (!line) return;
    take(*line);
    bytes += std::ssize(*line);
  }
}

FixedColumn::FixedColumn(const ReadRequest& request, std::string_view name)
    : name_(name),
      source_(request.sources.Find(name)),
      required_(source_ != ColumnIndex::kNone && request.sources.required(source_)),
      sampling_(IsSampling(request)) {}

HeadFirstParser::HeadFirstParser(const ReadRequest& request,
                                 std::initializer_list<std::string_view> fixed) {
  for (const proto::DataSchema::Column& column : request.schema.column()) {
    if (!IsReadInTheHead(column)) continue;
    if (!std::ranges::contains(fixed, SourceOf(column))) head_suffices_ = false;
  }
}

}  // namespace hedgerow
