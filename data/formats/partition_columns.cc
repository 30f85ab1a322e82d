#include "data/formats/partition_columns.h"

#include <algorithm>
#include <utility>

#include "data/cells.h"
#include "data/formats/criteo.h"
#include "data/formats/wrapped_parsers.h"
#include "data/partitions.h"
#include "framework/base/error.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

template <typename Names>
bool HasName(const Names& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](std::string_view one) { return EqualIgnoringCase(one, name); });
}

// What one file's folders add to its rows. The file's parsers refer to it.
struct FolderCells {
  // The request's, with those that a folder gives marked as supplied.
  ColumnIndex sources;
  // Each with its source, or ColumnIndex::kNone for one of a row's others.
  std::vector<std::pair<int, Partition>> cells;

  void AddTo(Row& row) const {
    for (const auto& [source, partition] : cells) {
      const auto is_namesake = [&name = partition.column](const Row::Other& other) {
        return EqualIgnoringCase(other.name, name);
      };
      if (source != ColumnIndex::kNone) {
        if (row[source].form() == Cell::Form::kAbsent) row[source].Set(partition.value);
      } else if (std::ranges::none_of(row.others(), is_namesake)) {
        row.Named(partition.column).Set(partition.value);
      }
    }
  }
};

class PartitionParser final : public RecordParser {
 public:
  PartitionParser(std::shared_ptr<const FolderCells> folders,
                  std::shared_ptr<const RecordParser> inner)
      : folders_(std::move(folders)), inner_(std::move(inner)) {}

  void Split(std::string_view record, Row& row) const override {
    inner_->Split(record, row);
    folders_->AddTo(row);
  }
  void SplitHead(std::string_view record, Row& row) const override {
    inner_->SplitHead(record, row);
    folders_->AddTo(row);
  }

 private:
  std::shared_ptr<const FolderCells> folders_;
  std::shared_ptr<const RecordParser> inner_;
};

// A file whose folders give nothing that is read keeps its own parser, which is faster.
bool IsRead(const FileRequest& request, const Partition& partition, int source) {
  const Features* features = request.features;
  if (source != ColumnIndex::kNone) {
    return features == nullptr || request.sources.required(source) ||
           std::ranges::contains(features->head_sources(), source);
  }
  if (features == nullptr) return partition.is_listed;
  // "*" must not gain a column that the model was trained without.
  return features->takes_others() && HasName(request.schema.file_column(), partition.column);
}

}  // namespace

std::unique_ptr<RecordReader> OpenWithPartitions(const DataFormat& format,
                                                 const FileRequest& request) {
  std::vector<Partition> partitions = PartitionsOf(request.file);
  if (partitions.empty() || format.family != DataFormat::Family::kTable)
    return format.open(request);
  const auto folders = std::make_shared<FolderCells>(FolderCells{request.sources, {}});
  for (Partition& partition : partitions) {
    const int source = request.sources.Find(partition.column);
    if (!IsRead(request, partition, source)) continue;
    WithContext(StrCat(request.file.path, ": the name of a folder"),
                [&] { RequireText(partition.column + "=" + partition.value); });
    if (source != ColumnIndex::kNone) folders->sources.Supply(source);
    folders->cells.emplace_back(source, std::move(partition));
  }
  if (folders->cells.empty()) return format.open(request);
  const ReadRequest of_file = {request.schema, folders->sources, request.options,
                               request.access, request.features, request.training};
  return std::make_unique<WrappedParsers<PartitionParser, FolderCells>>(
      folders, format.open({of_file, request.file_system, request.file}));
}

void DescribePartitions(const DataFormat& format, const FileRequest& request,
                        const std::vector<std::string>& expected, proto::DataSchema& schema) {
  const bool takes_columns =
      format.family == DataFormat::Family::kTable && format.name != criteo::kFormat;
  for (const Partition& partition : PartitionsOf(request.file)) {
    const std::string& name = partition.column;
    if (!partition.is_listed || HasName(schema.file_column(), name)) continue;
    const bool names_day = HasName(request.file.day_columns, name);
    if (!takes_columns) {
      if (names_day) continue;
      request.options.Note(StrCat("Warning: the folders' column ", Quoted{name},
                                  " is left out, as the format ", Quoted{format.name},
                                  " has no place for it."));
      continue;
    }
    // Where the file does not list its columns, the sample shows them.
    if (!schema.file_column().empty()) schema.add_file_column(name);
    if (!names_day || HasName(expected, name)) continue;
    proto::DataSchema::Column& entry = *schema.add_column();
    entry.set_name(name);
    entry.set_role(proto::DataSchema::Column::IGNORE);
  }
}

size_t CountFolderColumns(const FileRequest& request) {
  std::vector<std::string> names;
  for (Partition& partition : PartitionsOf(request.file))
    names.push_back(std::move(partition.column));
  const auto& columns = request.schema.file_column();
  int own = columns.size();
  while (own > 1 && HasName(names, columns[own - 1])) --own;
  return static_cast<size_t>(columns.size() - own);
}

}  // namespace hedgerow
