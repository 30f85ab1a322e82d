#include "data/schema/side_table_reader.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/features/list_items.h"
#include "data/formats/format.h"
#include "data/formats/notation_scan.h"
#include "data/record_chunk.h"
#include "data/schema/entries.h"
#include "data/schema/layout.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

proto::DataSchema DescribeSideTable(const Dataset& table, const std::string& key) {
  const auto filled =
      std::ranges::find_if(table.files, [](const DataFile& file) { return file.size != 0; });
  Require(filled != table.files.end(), table.files.front().path, " holds no rows");
  proto::DataSchema described = DescribeFile(*table.file_system, *filled, table.options, {key});
  Require(IsPlainTable(described), filled->path, " has the format ", Quoted{described.format()},
          ", but a side table must be CSV, TSV, JSON Lines or Parquet");
  const ColumnNames names = NamesIn(described, {});
  Require(described.file_column().empty() || names.Named(key) != nullptr, filled->path,
          " has no column ", Quoted{key}, Suggest(key, names.all()),
          ". If its ids have another name, write the key as KEY=NAME");
  return described;
}

// Packs each row that has an id, with `pack`.
SideTableBuilder PackRows(const Dataset& table, const ReadRequest& request, const std::string& key,
                          uint64_t space, bool is_strict,
                          FunctionRef<void(const Row&, PackedRow&)> pack) {
  const int id = request.sources.Find(key);
  SideTableBuilder builder;
  Row row(request.sources);
  RecordChunk padded;
  PackedRow packed;
  for (const DataFile& file : table.files) {
    const std::shared_ptr<const Source> source = MakeSource(*table.file_system, file);
    const std::unique_ptr<RecordReader> reader = source->Open(request);
    while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
      if (table.stop != nullptr && *table.stop) return builder;
      try {
        row.Clear();
        reader->parser()->Split(padded.Hold(*record), row);
        const std::optional<uint64_t> found = KeyOfId(row[id], space, key);
        if (!found) continue;
        packed.Clear();
        pack(row, packed);
        const std::optional<int64_t> first = builder.Add(*found, packed.bytes(), reader->number());
        if (!first || !is_strict) continue;
        Refuse("the id ", Quoted{row[id].text()}, " already has a row with other values, on line ",
               *first, table.files.size() > 1 ? " of this file or an earlier one" : "",
               "; a side table needs one row for each ", Quoted{key});
      } catch (const InputError&) {
        RethrowWithContext(StrCat(reader->name(), ":", reader->number()));
      }
    }
  }
  Require(!builder.empty(), table.files.front().path, " has no row with a value for ", Quoted{key});
  return builder;
}

bool ReadsColumn(const SchemaColumn& entry, const std::string& name,
                 const proto::DataSchema& schema) {
  if (entry.role() == SchemaColumn::IGNORE) return false;
  if (entry.cross().empty()) return SourceOf(entry) == name || entry.value_source() == name;
  const SchemaColumn* part = FindEntry(schema, name);
  return std::ranges::contains(entry.cross(), name) && (part == nullptr || !IsKeyColumn(*part));
}

// One column of a side table, in the form that suits all the entries that read it.
class KeptColumn {
 public:
  KeptColumn(std::string name, const proto::DataSchema& schema) : name_(std::move(name)) {
    bool has_entry = false;
    bool takes_others = false;
    for (const SchemaColumn& entry : schema.column()) {
      has_entry |= entry.cross().empty() && SourceOf(entry) == name_;
      takes_others |= SourceOf(entry) == kOtherSources && IsKeyColumn(entry);
      if (ReadsColumn(entry, name_, schema)) AddReader(entry);
    }
    const bool is_id = std::ranges::contains(schema.join(), name_, &proto::DataSchema::Join::key);
    if (is_id || (takes_others && !has_entry)) form_ = Form::kAsItStands;
  }

  const std::string& name() const { return name_; }
  bool is_read() const { return form_ != Form::kUnread; }
  // Whether what this one keeps is all that the other needs.
  bool Serves(const KeptColumn& other) const {
    if (form_ == Form::kAsItStands || !other.is_read()) return true;
    const bool is_as_wide =
        form_ == other.form_ || (form_ == Form::kDoubles && other.form_ == Form::kFloats);
    return is_as_wide && is_vector_ == other.is_vector_ &&
           (!only_hour_ || other.only_hour_ || form_ != Form::kTime);
  }

  void Pack(size_t column, const ColumnReader& reader, const Row& row, PackedRow& out) {
    if (form_ == Form::kFloats) return PackParsed(column, reader, row, floats_, out);
    if (form_ == Form::kDoubles) return PackParsed(column, reader, row, doubles_, out);
    if (form_ == Form::kAsItStands) return out.Add(column, reader.CellIn(row));
    if (const std::optional<int64_t> seconds = reader.Time(row, reader.One(row), only_hour_))
      out.AddTime(column, *seconds);
  }

 private:
  enum class Form : uint8_t { kUnread, kFloats, kDoubles, kTime, kAsItStands };

  // Standardising and buckets go by more digits than a float has.
  static Form FormFor(const SchemaColumn& entry) {
    if (entry.text_as_gap()) return Form::kAsItStands;
    if (entry.transform() == SchemaColumn::TIME_RANK) return Form::kTime;
    if (entry.role() == SchemaColumn::NUMBER)
      return entry.standardise() || entry.has_std() ? Form::kDoubles : Form::kFloats;
    if (!IsKeyColumn(entry) || !IsDerived(entry) || !entry.cross().empty() || entry.list() ||
        HasValues(entry)) {
      return Form::kAsItStands;
    }
    return IsBucketed(entry) ? Form::kDoubles : Form::kTime;
  }

  void AddReader(const SchemaColumn& entry) {
    const Form form = FormFor(entry);
    const Form wider = std::max(form, form_);
    const bool agrees = !is_read() || (is_vector_ == (entry.width() > 1) &&
                                       (form == form_ || wider == Form::kDoubles));
    form_ = agrees ? wider : Form::kAsItStands;
    is_vector_ = entry.width() > 1;
    separator_ = entry.separator();
    only_hour_ &= entry.transform() == SchemaColumn::HOUR;
  }

  template <typename Real>
  void PackParsed(size_t column, const ColumnReader& reader, const Row& row,
                  std::vector<Real>& numbers, PackedRow& out) const {
    numbers.clear();
    const auto add = [&](const Value& value, float /*weight*/) {
      std::optional<double> number = std::same_as<Real, float> ? value.Number() : std::nullopt;
      if (!number) number = reader.Number(row, value);
      numbers.push_back(static_cast<Real>(number.value_or(NAN)));
    };
    is_vector_ ? ForEachValue(reader.CellIn(row), separator_, add) : add(reader.One(row), 1);
    out.Add(column, std::span<const Real>(numbers), is_vector_);
  }

  std::string name_;
  Form form_ = Form::kUnread;
  bool is_vector_ = false;
  std::string separator_;
  bool only_hour_ = true;
  std::vector<float> floats_;
  std::vector<double> doubles_;
};

// The model's features that need only these columns, as a schema for the table by itself.
proto::DataSchema FeaturesOfTable(proto::DataSchema described, const proto::DataSchema& schema,
                                  const std::vector<std::string>& columns) {
  described.clear_column();
  described.set_key_rule(schema.key_rule());
  *described.mutable_notation() = schema.notation();
  const auto has = [&](const std::string& name) { return std::ranges::contains(columns, name); };
  for (const SchemaColumn& entry : schema.column()) {
    if (IsFeature(entry) && entry.cross().empty() && has(SourceOf(entry)) &&
        (!entry.has_value_source() || has(entry.value_source()))) {
      (*described.add_column() = entry).clear_group();
    }
  }
  return described;
}

// Reads packed rows as scoring would, so that a bad cell is refused at its place in the table.
class RowChecker {
 public:
  RowChecker(const Features& features, const std::vector<ColumnReader>& columns)
      : group_(&features.groups().front()),
        columns_(&columns),
        row_(features.sources()),
        numbers_(static_cast<size_t>(group_->width)) {}

  void Check(const PackedRow& packed, const Row& original) {
    row_.Clear();
    row_.commas_may_be_decimal = original.commas_may_be_decimal;
    UnpackRow(packed.bytes(), columns_->size(),
              [&](size_t column) { return &row_[(*columns_)[column].source()]; });
    for (const NumberFeature& number : group_->numbers) number.Read(row_, numbers_.data());
    keys_.Erase(0, keys_.size());
    for (const KeyFeature& field : group_->fields) field.Append(row_, keys_);
  }

 private:
  const Features::Group* group_;
  const std::vector<ColumnReader>* columns_;
  Row row_;
  std::vector<float> numbers_;
  KeyList keys_;
};

}  // namespace

SideTable ReadWholeTable(const Dataset& table, const std::string& key, bool is_strict) {
  proto::DataSchema described = DescribeSideTable(table, key);
  // The id is source 0, and the columns that the file lists follow. JSON Lines lists none.
  ColumnIndex sources;
  sources.Add(key, true);
  ColumnIndex columns;
  for (const std::string& name : described.file_column()) {
    // The format has given an entry to each column that it cannot read.
    if (name.empty() || EqualIgnoringCase(name, key) || FindEntry(described, name) != nullptr)
      continue;
    sources.Add(name, true);
    columns.Add(name, false);
  }
  described.clear_column();
  std::map<int, const Cell*> others;
  const auto pack = [&](const Row& row, PackedRow& packed) {
    for (int source = 1; source < sources.size(); ++source) packed.Add(source - 1, row[source]);
    if (!described.file_column().empty()) return;
    others.clear();
    for (const Row::Other& other : row.others()) {
      const int known = columns.Find(other.name);
      others[known != ColumnIndex::kNone ? known : columns.Add(other.name, false)] = &other.cell;
    }
    for (const auto& [column, cell] : others) packed.Add(column, *cell);
  };
  const SideTableBuilder rows =
      PackRows(table, {described, sources, table.options}, key, /*space=*/0, is_strict, pack);
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (int column = 0; column < columns.size(); ++column) names.push_back(columns.name(column));
  return rows.Finish(names, /*space=*/0);
}

void RequireTableServes(const SideTable& table, const proto::DataSchema& former,
                        const proto::DataSchema& schema) {
  for (const std::string& name : table.columns()) {
    Require(KeptColumn(name, former).Serves(KeptColumn(name, schema)),
            "the model has kept the column ", Quoted{name},
            " of its side table only for its former use; give the table again with --join");
  }
}

SideTable ReadTableFor(const Dataset& table, const std::string& key,
                       const proto::DataSchema& schema, const proto::DataSchema::Join& join) {
  std::vector<KeptColumn> kept;
  std::vector<std::string> names;
  for (const std::string& name : join.column()) {
    KeptColumn column(name, schema);
    if (!column.is_read()) continue;
    kept.push_back(std::move(column));
    names.push_back(name);
  }
  const uint64_t space = cpu::HashName(NamespaceOf(EntryOrPlain(schema, join.key())));
  if (kept.empty()) return SideTableBuilder().Finish({}, space);

  const proto::DataSchema own = FeaturesOfTable(DescribeSideTable(table, key), schema, names);
  ReadOptions options = {.purpose = Purpose::kPredicting,
                         .stop = table.stop,
                         .files = table.options,
                         .carried = names};
  options.carried.push_back(key);
  const Features features(own, options,
                          ScanNotations(*table.file_system, table.files, own, options));
  ColumnIndex sources = features.sources();
  std::vector<ColumnReader> readers;
  readers.reserve(names.size());
  for (const std::string& name : names)
    readers.emplace_back(sources, name, true, features.notations());
  RowChecker checker(features, readers);
  const auto pack = [&](const Row& row, PackedRow& packed) {
    for (size_t i = 0; i < kept.size(); ++i) kept[i].Pack(i, readers[i], row, packed);
    checker.Check(packed, row);
  };
  return PackRows(table, {own, sources, table.options, Access::kRead, &features}, key, space, true,
                  pack)
      .Finish(names, space);
}

}  // namespace hedgerow
