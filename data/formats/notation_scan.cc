#include "data/formats/notation_scan.h"

#include <algorithm>
#include <set>

#include "data/features/decimal_mark.h"
#include "data/features/list_items.h"
#include "data/features/schema_check.h"
#include "data/features/time_format.h"
#include "data/formats/criteo.h"
#include "data/formats/format.h"
#include "data/record_chunk.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// The rows that are always read, and those that are read of a column that fits several notations.
constexpr int64_t kFirstRows = 1000;
constexpr int64_t kRowsIfUnsure = 10'000;

// What the cells of a column have shown so far.
struct ColumnVotes {
  // Set if a cell holds several numbers.
  std::optional<std::string> separator = std::nullopt;
  std::optional<DecimalVotes> marks = std::nullopt;
  std::optional<TimeVotes> times = std::nullopt;
  // More than the hour is read of its times.
  bool needs_date = false;
  int source = ColumnIndex::kNone;

  void Add(const Cell& cell) {
    const auto add = [&](const Cell::Item& item) {
      if (marks && cell.typed().empty()) marks->Add(item.text);
      if (times && !IsMissing(item.text)) times->Add(item.text);
    };
    if (separator || !cell.items().empty()) return ForEachItem(cell, separator.value_or(""), add);
    add({TrimCell(cell.text())});
  }
};

bool HoldsNumbers(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  switch (column.role()) {
    case Column::NUMBER:
      return !IsOfTime(column);
    case Column::WEIGHT:
      return true;
    case Column::LABEL:
      return column.has_positive_from() || column.kind() == Column::VALUE ||
             column.kind() == Column::PROBABILITY;
    case Column::TEXT:
      return column.has_quantiles() || column.boundaries_size() > 0;
    default:
      return false;
  }
}

bool HoldsTimes(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  return column.role() == Column::TIME || (column.role() != Column::IGNORE && IsOfTime(column));
}

std::map<std::string, ColumnVotes> ColumnsToDecide(const proto::DataSchema& schema,
                                                   const Notations& known) {
  std::map<std::string, ColumnVotes> columns;
  for (const proto::DataSchema::Column& entry : schema.column()) {
    const auto column = [&](const std::string& source) -> ColumnVotes& {
      if (entry.list() || entry.width() > 1) columns[source].separator = SeparatorOf(entry);
      return columns[source];
    };
    if (HoldsNumbers(entry)) column(SourceOf(entry)).marks.emplace();
    if (IsKeyColumn(entry) && entry.has_value_source())
      column(entry.value_source()).marks.emplace();
    if (!HoldsTimes(entry)) continue;
    const std::vector<std::string>& formats = known.Of(SourceOf(entry)).time_formats;
    ColumnVotes& votes = column(SourceOf(entry));
    votes.times.emplace(formats.size() == 1 ? formats.front() : "");
    votes.needs_date |= entry.transform() != proto::DataSchema::Column::HOUR;
  }
  return columns;
}

class NotationScan {
 public:
  NotationScan(FileSystem& file_system, const proto::DataSchema& schema, ReadOptions options)
      : file_system_(&file_system),
        schema_(&schema),
        options_(std::move(options)),
        known_(schema, options_.files),
        columns_(ColumnsToDecide(schema, known_)) {
    options_.files.note = nullptr;
  }

  void Read(const std::vector<DataFile>& files) {
    if (!ReadsByColumn(*schema_) || columns_.empty()) return;
    for (DataFile file : files) {
      if (!file.can_peek()) return;
      if (file.size == 0) continue;
      file.meter = nullptr;
      try {
        if (!Choose(file)) return;
        ReadFile(file);
      } catch (const InputError&) {
        return;
      }
      if (options_.stopped() || (rows_ > 0 && rows_ >= RowsWanted(0, file))) return;
    }
  }

  Notations Decide() const {
    Notations decided = known_;
    if (!ReadsByColumn(*schema_)) return decided;
    decided.rows_agree = true;
    if (!options_.files.decimal) decided.usual.other_mark = Notation::OtherMark::kReadIfAlone;
    if (!options_.files.decimal) RequireSurePoints();
    const std::optional<char> of_file = MarkOfFile();
    for (const auto& [source, votes] : columns_) {
      Notation& notation = decided.by_source[source] = known_.Of(source);
      if (votes.times && options_.files.time_format.empty())
        notation.time_formats = votes.times->Winners();
      if (votes.marks && !options_.files.decimal) DecideMark(*votes.marks, of_file, notation);
    }
    return decided;
  }

  // Whole numbers say nothing of the mark, and are left out.
  void Record(proto::DataSchema& schema) const {
    const Notations decided = Decide();
    schema.clear_notation();
    for (const auto& [source, votes] : columns_) {
      const Notation& notation = decided.Of(source);
      proto::DataSchema::Notation saved;
      if (votes.marks && notation.decimal &&
          (votes.marks->Winner() || votes.marks->has_ambiguous() || known_.Of(source).decimal ||
           notation.decimal == ',')) {
        saved.set_decimal_comma(notation.decimal == ',');
      }
      if (votes.times && notation.time_formats.size() == 1)
        saved.set_time_format(notation.time_formats.front());
      if (saved.ByteSizeLong() == 0) continue;
      saved.set_source(source);
      *schema.add_notation() = std::move(saved);
    }
  }

 private:
  // Where commas are decimal, spreadsheets part cells by semicolons or tabs, and group by points.
  void RequireSurePoints() const {
    const auto shows_mark = [](const auto& column) {
      return column.second.marks && column.second.marks->Winner();
    };
    if (!delimited_ || commas_part_cells_ || std::ranges::any_of(columns_, shows_mark)) return;
    for (const auto& [source, votes] : columns_) {
      Require(!votes.marks || !votes.marks->LooksGrouped() || known_.Of(source).decimal.has_value(),
              "column ", Quoted{source},
              " has whole numbers beside ones like 1.250, so points may ",
              "mark thousands or fractions; give --decimal=comma or --decimal=point");
    }
  }

  void DecideMark(const DecimalVotes& marks, std::optional<char> of_file,
                  Notation& notation) const {
    const std::optional<char> own = marks.Winner();
    notation.other_mark = own ? Notation::OtherMark::kRefused : Notation::OtherMark::kReadIfAlone;
    notation.in_any_format = own && !delimited_;
    // Decimal commas seldom go with commas between cells, unless they did in training.
    const bool trained_so = schema_->format() == "csv" && !schema_->has_file_separator();
    if (own || of_file) {
      notation.decimal = own ? own : of_file;
    } else if (commas_part_cells_ && !trained_so && notation.decimal == ',' &&
               !marks.has_ambiguous_comma()) {
      notation.decimal = '.';
    }
  }

  // Chooses the columns to ask, and says whether there are any. Frames, Parquet and the formats
  // that only programs write have no decimal commas to look for.
  bool Choose(const DataFile& file) {
    bool marks = !options_.files.decimal && file.source == nullptr;
    if (marks) {
      const DataFormat& format = FormatOf(*file_system_, file, *schema_, options_.files);
      marks = format.family == DataFormat::Family::kTable && format.name != "parquet" &&
              format.name != criteo::kFormat;
    }
    asked_.clear();
    for (auto& [source, votes] : columns_) {
      if ((votes.marks && marks) || (votes.times && options_.files.time_format.empty()))
        asked_.emplace_back(source, &votes);
    }
    return !asked_.empty();
  }

  void ReadFile(const DataFile& file) {
    const Features features(*schema_, options_, known_);
    for (const auto& [source, votes] : asked_) votes->source = features.sources().Find(source);
    std::erase_if(asked_, [](const auto& one) { return one.second->source == ColumnIndex::kNone; });
    const std::shared_ptr<const Source> source = MakeSource(*file_system_, file);
    const bool training = options_.purpose == Purpose::kTraining || options_.sampling.holdout > 0;
    const std::unique_ptr<RecordReader> reader = source->Open(
        {*schema_, features.sources(), options_.files, Access::kPeek, &features, training});
    Row row(features.sources());
    RecordChunk padded;
    const int64_t first_rows = file.size ? kFirstRows : std::min(kFirstRows, options_.batch_size);
    for (int64_t wanted = rows_ + first_rows; rows_ < wanted;) {
      const std::optional<std::string_view> record = NextRecord(*reader);
      if (!record) return;
      row.Clear();
      AddRow(*reader->parser(), padded.Hold(*record), row);
      if (++rows_ == wanted) wanted = std::min(RowsWanted(rows_, file), rows_ + first_rows);
    }
  }

  std::optional<std::string_view> NextRecord(RecordReader& reader) const {
    constexpr int kMillisecondsBetweenChecks = 100;
    while (!options_.stopped()) {
      const std::optional<std::string_view> record = reader.Take();
      if (record || reader.ended()) return record;
      if (reader.WaitReadable(kMillisecondsBetweenChecks)) reader.Refill();
    }
    return std::nullopt;
  }

  void AddRow(const RecordParser& parser, std::string_view record, Row& row) {
    try {
      parser.Split(record, row);
    } catch (const InputError&) {
      return;
    }
    delimited_ |= row.commas_may_be_decimal;
    commas_part_cells_ |= row.commas_part_cells;
    for (const auto& [source, votes] : asked_) votes->Add(row[votes->source]);
  }

  // How many rows to read in all, which is `enough` if no column is in doubt.
  int64_t RowsWanted(int64_t enough, const DataFile& file) const {
    const int64_t if_unsure = file.size ? kRowsIfUnsure : enough;
    const int64_t if_stuck = file.size ? INT64_MAX : kRowsIfUnsure;
    const std::optional<char> of_file = MarkOfFile();
    int64_t wanted = enough;
    const auto doubt = [&](bool stuck) { wanted = std::max(wanted, stuck ? if_stuck : if_unsure); };
    for (const auto& [source, votes] : asked_) {
      if (votes->marks && !votes->marks->Winner() && votes->marks->has_ambiguous())
        doubt(votes->marks->has_ambiguous_comma() && !known_.Of(source).decimal && !of_file);
      if (!votes->times || !options_.files.time_format.empty()) continue;
      const bool any = votes->times->cells() > 0;
      if (!any || votes->times->Leaders().size() > 1)
        doubt(any && votes->needs_date && votes->times->Winners().size() > 1);
    }
    return wanted;
  }

  // The mark for the columns that show none: that of all the others, if it is news.
  std::optional<char> MarkOfFile() const {
    std::set<char> shown;
    bool is_news = false;
    for (const auto& [source, votes] : columns_) {
      const std::optional<char> mark = votes.marks ? votes.marks->Winner() : std::nullopt;
      if (!mark) continue;
      shown.insert(*mark);
      is_news |= mark != known_.Of(source).decimal;
    }
    return delimited_ && is_news && shown.size() == 1 ? std::optional(*shown.begin())
                                                      : std::nullopt;
  }

  FileSystem* file_system_;
  const proto::DataSchema* schema_;
  ReadOptions options_;
  Notations known_;
  std::map<std::string, ColumnVotes> columns_;
  std::vector<std::pair<std::string, ColumnVotes*>> asked_;
  int64_t rows_ = 0;
  // The rows have Row::commas_may_be_decimal.
  bool delimited_ = false;
  bool commas_part_cells_ = false;
};

}  // namespace

Notations ScanNotations(FileSystem& file_system, const std::vector<DataFile>& files,
                        const proto::DataSchema& schema, const ReadOptions& options) {
  NotationScan scan(file_system, schema, options);
  scan.Read(files);
  return scan.Decide();
}

void RecordNotations(FileSystem& file_system, const std::vector<DataFile>& files,
                     const ReadOptions& options, proto::DataSchema& schema) {
  NotationScan scan(file_system, schema, options);
  scan.Read(files);
  scan.Record(schema);
}

}  // namespace hedgerow
