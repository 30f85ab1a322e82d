#include "data/schema/layout.h"

#include <algorithm>
#include <unordered_set>

#include "data/features/joiner.h"
#include "data/formats/criteo.h"
#include "data/schema/column_flags.h"
#include "data/schema/joined_layout.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::vector<std::string> MentionedNames(const SchemaRequest& request) {
  std::vector<std::string> names = SourcesOf(request.given);
  for (const std::string& word : ColumnWordsOf(request.flags)) {
    for (std::string& end : EndsOfRange(word)) names.push_back(std::move(end));
  }
  if (request.former != nullptr && request.former->schema.header()) {
    const auto& former = request.former->schema.file_column();
    names.append_range(former);
  }
  return names;
}

FileOptions OptionsForDescribing(const SchemaRequest& request) {
  FileOptions options = request.options;
  const proto::DataSchema& given = request.given;
  // A schema for one kind of table suits the others.
  if (options.format.empty() && given.has_format() &&
      FormatNamed(given.format()).family != DataFormat::Family::kTable) {
    options.format = given.format();
  }
  if (!options.header && given.has_header() && given.file_column().empty())
    options.header = given.header();
  return options;
}

bool IsJoined(const FileOptions& options, const std::string& name) {
  return options.joins && std::ranges::any_of(*options.joins, [&](const TableJoin& join) {
           return std::ranges::contains(join.table.columns(), name);
         });
}

void NameColumns(const SchemaRequest& request, proto::DataSchema& described) {
  if (described.header() || described.file_column().empty() || HasFixedColumns(described)) return;
  const proto::DataSchema& given = request.given;
  // Partition columns follow the numbered ones, and have their names already.
  const std::vector<std::string> of_folders(
      std::ranges::find_if_not(described.file_column(), IsDigits), described.file_column().end());
  const size_t numbered = described.file_column_size() - of_folders.size();
  const auto of_file = [&](const auto& all) {
    std::vector<std::string> own(all.begin(), all.end());
    std::erase_if(own, [&](const auto& name) {
      return std::ranges::contains(of_folders, name) || IsJoined(request.options, name);
    });
    return own;
  };
  std::vector<std::string> names = of_file(given.file_column());
  if (names.empty()) {
    names = of_file(SourcesOf(given));
    if (std::ranges::all_of(names, IsDigits)) {
      if (request.former == nullptr) return;
      const proto::DataSchema& former = request.former->schema;
      names = of_file(former.file_column());
      if (names.size() != numbered) return;
      if (former.header()) {
        request.options.Note(StrCat(request.files.front().path, " has no header, so its columns ",
                                    "are taken to be in the order of the warm start's."));
      }
    }
  }
  Require(names.size() == numbered, request.files.front().path, " has no header and ", numbered,
          " columns, but the schema names ", names.size(),
          "; list them all in order, or give each its number, as in source: \"2\"");
  names.append_range(of_folders);
  for (SchemaColumn& entry : *described.mutable_column()) {
    const auto place = std::ranges::find(described.file_column(), entry.name());
    if (place != described.file_column().end())
      entry.set_name(names[place - described.file_column().begin()]);
  }
  described.mutable_file_column()->Assign(names.begin(), names.end());
}

}  // namespace

bool HasFixedColumns(const proto::DataSchema& schema) {
  return schema.format() == criteo::kFormat ||
         FormatNamed(schema.format()).family == DataFormat::Family::kImages;
}

bool IsPlainTable(const proto::DataSchema& schema) {
  return FormatNamed(schema.format()).family == DataFormat::Family::kTable &&
         !HasFixedColumns(schema);
}

std::vector<std::string> SampledNames(const proto::DataSchema& described, const Sample& sample) {
  std::vector<std::string> sampled;
  if (!described.file_column().empty()) return sampled;
  for (const auto& [name, column] : sample.columns) sampled.push_back(name);
  std::ranges::sort(sampled, NaturalLess);
  return sampled;
}

ColumnNames NamesIn(const proto::DataSchema& schema, const std::vector<std::string>& others) {
  std::vector<std::string> names(schema.file_column().begin(), schema.file_column().end());
  std::unordered_set<std::string> seen(names.begin(), names.end());
  std::vector<std::string> joined;
  for (const proto::DataSchema::Join& join : schema.join()) joined.append_range(join.column());
  for (const auto& more : {joined, SourcesOf(schema), others}) {
    for (const std::string& name : more) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return {std::move(names), schema.file_column_size() > 0 || schema.format() == criteo::kFormat};
}

DataLayout FindLayout(const SchemaRequest& request) {
  const auto filled =
      std::ranges::find_if(request.files, [](const DataFile& file) { return file.size != 0; });
  const DataFile& first = filled == request.files.end() ? request.files.front() : *filled;
  proto::DataSchema described = DescribeFile(
      request.file_system, first, OptionsForDescribing(request), MentionedNames(request));
  NameColumns(request, described);
  if (request.options.joins) DescribeJoins(request, described);
  Sample sample = HasFixedColumns(described) ? Sample() : TakeSample(request, described);
  ColumnNames names = NamesIn(described, SampledNames(described, sample));
  return {std::move(described), std::move(sample), std::move(names)};
}

std::vector<SchemaColumn> GivenEntries(const SchemaRequest& request,
                                       const proto::DataSchema& layout, const ColumnNames& names) {
  const bool listed = layout.file_column_size() > 0 || HasFixedColumns(layout);
  const auto spelling = [&](const SchemaColumn& entry, const std::string& word) {
    if (const std::string* name = names.Find(word)) return *name;
    if (word == kOtherSources || entry.role() == SchemaColumn::IGNORE) return word;
    Require(!listed, "the schema reads the column ", Quoted{word}, ", which the data lacks",
            names.Hint(word));
    request.options.Note(StrCat("Warning: the schema reads the column ", Quoted{word},
                                ", which the first rows lack", names.Hint(word)));
    return word;
  };
  std::vector<SchemaColumn> entries(request.given.column().begin(), request.given.column().end());
  for (SchemaColumn& entry : entries) {
    if (entry.has_value_source()) entry.set_value_source(spelling(entry, entry.value_source()));
    for (std::string& part : *entry.mutable_cross()) {
      if (FindEntry(request.given, part) == nullptr) part = spelling(entry, part);
    }
    if (entry.cross_size() > 0) continue;
    const std::string source = spelling(entry, SourceOf(entry));
    if (source != SourceOf(entry)) entry.set_source(source);
  }
  return entries;
}

}  // namespace hedgerow
