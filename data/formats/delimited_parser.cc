#include "data/formats/delimited_parser.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "data/features/cell_key.h"
#include "data/formats/cell_splitter.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_cells.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

// What the kernels of text_cells.h take.
constexpr int kShortestRun = 8;
constexpr int kLongestRun = 64;

std::string_view CellAt(const char* text, const int32_t* bounds, int column) {
  const int64_t begin = int64_t{bounds[column]} + 1;
  return {text + begin, static_cast<size_t>(bounds[column + 1] - begin)};
}

}  // namespace

DelimitedParser::DelimitedParser(const ReadRequest& request, DelimitedLayout layout)
    : layout_(std::move(layout)),
      features_(request.features),
      sources_(request.sources.Match(layout_.columns)),
      all_columns_(sources_.size()) {
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
  if (features_ != nullptr && features_->takes_others()) features_ = nullptr;
  if (features_ == nullptr) return;
  PlanRuns();
  for (int column = 0; column < std::ssize(sources_); ++column) {
    if (std::ranges::contains(features_->head_sources(), sources_[column]))
      head_columns_.push_back(column);
  }
}

// One for each source, whose count is 0 if it cannot be in a run.
std::vector<DelimitedParser::Run> DelimitedParser::SingleColumnRuns(RunOf kind) const {
  std::vector<Run> runs(features_->sources().size());
  for (size_t g = 0; g < features_->groups().size(); ++g) {
    const Features::Group& group = features_->groups()[g];
    for (int i = 0; kind == RunOf::kNumbers && i < std::ssize(group.numbers); ++i) {
      const NumberFeature& number = group.numbers[i];
      if (number.width() == 1 && number.reads_raw())
        runs[number.reader().source()] = {kind, g, 0, i, 1};
    }
    for (int i = 0; kind != RunOf::kNumbers && !group.ragged && i < std::ssize(group.fields); ++i) {
      const KeyFeature& field = group.fields[i];
      if (kind == RunOf::kWords ? field.plain() : field.bucketed())
        runs[field.sources()[0]] = {kind, g, 0, i, 1};
    }
  }
  return runs;
}

void DelimitedParser::PlanRuns(RunOf kind) {
  const std::vector<Run> singles = SingleColumnRuns(kind);
  Run run;
  for (int column = 0; column < std::ssize(sources_); ++column) {
    Run next = sources_[column] != ColumnIndex::kNone ? singles[sources_[column]] : Run();
    if (run.count > 0 && run.count < kLongestRun && next.count > 0 && next.group == run.group &&
        next.feature == run.feature + run.count) {
      ++run.count;
    } else {
      next.column = column;
      AdoptRun(std::exchange(run, std::move(next)));
    }
  }
  AdoptRun(std::move(run));
}

void DelimitedParser::PlanRuns() {
  other_features_ = FeatureChoice::All(*features_);
  for (const RunOf kind : {RunOf::kNumbers, RunOf::kWords, RunOf::kBuckets}) PlanRuns(kind);
  const std::vector<bool> is_read = other_features_.SourcesRead(*features_);
  for (int column = 0; column < std::ssize(sources_); ++column) {
    if (sources_[column] != ColumnIndex::kNone && is_read[sources_[column]])
      other_columns_.push_back(column);
  }
}

void DelimitedParser::AdoptRun(Run run) {
  if (run.count < kShortestRun) return;
  FeatureChoice::OfGroup& others = other_features_.groups[run.group];
  std::erase_if(run.kind == RunOf::kNumbers ? others.numbers : others.fields, [&](int feature) {
    return feature >= run.feature && feature < run.feature + run.count;
  });
  for (int i = 0; run.kind == RunOf::kWords && i < run.count; ++i) {
    const uint64_t hash = features_->groups()[run.group].fields[run.feature + i].namespace_hash();
    run.salts.push_back(cpu::WordSalt(hash));
    run.empty_keys.push_back(cpu::TextKey(hash, ""));
  }
  for (int i = 0; run.kind == RunOf::kNumbers && i < run.count; ++i)
    run.marks_gaps |= features_->groups()[run.group].numbers[run.feature + i].gap() != 0;
  runs_.push_back(std::move(run));
}

inline void DelimitedParser::SetCell(int column, std::string_view text, Row& row) const {
  const int source = sources_[column];
  if (source == ColumnIndex::kNone && features_ != nullptr) return;
  Cell& cell = source != ColumnIndex::kNone ? row[source] : row.Named(layout_.columns[column]);
  cell.Set(text);
  cell.column = column + 1;
}

void DelimitedParser::Split(std::string_view record, Row& row) const {
  if (SplitPlain(record, all_columns_, row)) return;
  RequireText(record);
  row.commas_may_be_decimal = true;
  row.commas_part_cells = layout_.separator == ',';
  int found = 0;
  for (CellSplitter splitter(record, layout_.separator); !splitter.done(); ++found) {
    std::string_view text = splitter.Next();
    Require(!splitter.unclosed(), "the quote that opens column ", found + 1, " is never closed");
    Require(std::ssize(text) <= limits::kDataCellBytes, "column ", found + 1, " is a cell of ",
            text.size(), " bytes, past the limit of ", limits::kDataCellBytes);
    if (found >= std::ssize(sources_)) continue;
    if (splitter.has_doubled_quotes()) {
      std::string& undoubled = row.NewText();
      AppendUndoubled(text, undoubled);
      text = undoubled;
    }
    SetCell(found, text, row);
  }
  if (found != std::ssize(sources_)) RefuseCount(record, found);
}

// Every rank does this for every line, so a plain one has only its head's cells cut out.
void DelimitedParser::SplitHead(std::string_view record, Row& row) const {
  if (!SplitPlain(record, head_columns_, row)) Split(record, row);
}

// Fills the cells of those columns. False, with the row as it was, unless the line is plain.
bool DelimitedParser::SplitPlain(std::string_view record, const std::vector<int>& columns,
                                 Row& row) const {
  constexpr int kMostBounds = 256;
  if (columns.empty() || columns.back() >= kMostBounds ||
      std::ssize(record) > limits::kDataCellBytes || !IsPlain(record)) {
    return false;
  }
  std::array<int32_t, 1 + kMostBounds + cpu::kTextPadding> bounds;
  bounds[0] = -1;
  const int64_t found = 1 + cpu::FindSeparators(record.data(), std::ssize(record),
                                                layout_.separator, columns.back() + 1, &bounds[1]);
  if (found != std::ssize(sources_)) return false;
  if (found == columns.back() + 1) bounds[found] = static_cast<int32_t>(record.size());
  row.commas_may_be_decimal = true;
  row.commas_part_cells = layout_.separator == ',';
  for (const int column : columns)
    SetCell(column, CellAt(record.data(), bounds.data(), column), row);
  return true;
}

// Whether its cells need no trimming, unquoting or checking.
bool DelimitedParser::IsPlain(std::string_view record) const {
  const int64_t size = std::ssize(record);
  return cpu::FindUnusualByte(record.data(), size) == size &&
         (layout_.separator == '\t' || !record.contains('\t'));
}

// Copies the cells side by side without their spaces and quotes, and moves the bounds to them.
// False unless all quotes stand around whole cells, as only then has the line been cut in the right
// places.
bool DelimitedParser::Tidy(std::string_view record, std::vector<int32_t>& bounds,
                           std::string& tidy) const {
  constexpr size_t kShortCell = 16;
  const cpu::TextCensus census = cpu::TakeCensus(record.data(), std::ssize(record));
  if (!census.printable_ascii) RequireText(record);
  if (tidy.size() < record.size() + cpu::kTextPadding)
    tidy.resize(record.size() + cpu::kTextPadding);
  char* const out = tidy.data();
  int64_t quotes = 0;
  int32_t begin = 0;
  for (size_t column = 0; column < sources_.size(); ++column) {
    std::string_view cell =
        TrimCell({record.data() + begin, static_cast<size_t>(bounds[column + 1] - begin)});
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = TrimCell({cell.data() + 1, cell.size() - 2});
      quotes += 2;
    }
    char* to = out + bounds[column] + 1;
    if (cell.size() > kShortCell) {
      std::memcpy(to, cell.data(), cell.size());
    } else if (cell.data() != nullptr) {
      std::memcpy(to, cell.data(), kShortCell);
    }
    begin = bounds[column + 1] + 1;
    bounds[column + 1] = bounds[column] + 1 + static_cast<int32_t>(cell.size());
  }
  return quotes == census.quotes;
}

void DelimitedParser::Parse(std::string_view record, BatchBuilder& builder) const {
  if (features_ == nullptr) return RecordParser::Parse(record, builder);
  const int64_t columns = std::ssize(sources_);
  // The position before each cell, then the end of the line.
  std::vector<int32_t>& bounds = builder.scratch().positions;
  if (std::ssize(bounds) <= columns + cpu::kTextPadding)
    bounds.resize(columns + cpu::kTextPadding + 1);
  bounds[0] = -1;
  const int64_t found = 1 + cpu::FindSeparators(record.data(), std::ssize(record),
                                                layout_.separator, columns - 1, &bounds[1]);
  bounds[columns] = static_cast<int32_t>(record.size());
  const char* text = record.data();
  if (found != columns || std::ssize(record) > limits::kDataCellBytes)
    return RecordParser::Parse(record, builder);
  if (!IsPlain(record)) {
    if (!Tidy(record, bounds, builder.scratch().text)) return RecordParser::Parse(record, builder);
    text = builder.scratch().text.data();
  }

  Row& row = builder.RowOf(this);
  row.commas_may_be_decimal = true;
  for (const int column : other_columns_) SetCell(column, CellAt(text, bounds.data(), column), row);
  for (const Run& run : runs_) {
    if (run.kind == RunOf::kNumbers) ParseNumbers(run, text, &bounds[run.column], builder);
    if (run.kind == RunOf::kWords) ParseWords(run, text, &bounds[run.column], builder);
    if (run.kind == RunOf::kBuckets) ParseBuckets(run, text, &bounds[run.column], builder);
  }
  builder.Add(other_features_);
}

void DelimitedParser::ParseNumbers(const Run& run, const char* text, const int32_t* bounds,
                                   BatchBuilder& builder) const {
  const Features::Group& group = features_->groups()[run.group];
  float* numbers = builder.numbers(run.group);
  float* first = numbers + group.numbers[run.feature].offset();
  for (uint64_t left = cpu::ParseDigitCells(text, bounds, run.count, first); left != 0;
       left &= left - 1) {
    const int i = std::countr_zero(left);
    SetCell(run.column + i, CellAt(text, bounds, i), builder.row());
    group.numbers[run.feature + i].Read(builder.row(), numbers);
  }
  for (int i = 0; run.marks_gaps && i < run.count; ++i) {
    if (bounds[i + 1] == bounds[i] + 1) first[i] = group.numbers[run.feature + i].gap();
  }
}

void DelimitedParser::ParseBuckets(const Run& run, const char* text, const int32_t* bounds,
                                   BatchBuilder& builder) const {
  // From here on, a float may have rounded the number into another bucket.
  constexpr float kFirstInexact = 1 << 24;
  const KeyFeature* fields = &features_->groups()[run.group].fields[run.feature];
  uint64_t* keys = builder.keys(run.group) + run.feature;
  std::array<float, kLongestRun> numbers;
  uint64_t left = cpu::ParseDigitCells(text, bounds, run.count, numbers.data());
  for (int i = 0; i < run.count; ++i) {
    keys[i] = fields[i].BucketKey(bounds[i + 1] == bounds[i] + 1 ? NAN : numbers[i]);
    left |= uint64_t{numbers[i] >= kFirstInexact} << i;
  }
  for (; left != 0; left &= left - 1) {
    const int i = std::countr_zero(left);
    SetCell(run.column + i, CellAt(text, bounds, i), builder.row());
    keys[i] = fields[i].Key(builder.row());
  }
}

void DelimitedParser::ParseWords(const Run& run, const char* text, const int32_t* bounds,
                                 BatchBuilder& builder) const {
  const Features::Group& group = features_->groups()[run.group];
  uint64_t* keys = builder.keys(run.group) + run.feature;
  uint64_t left =
      cpu::HashWordCells(text, bounds, run.count, run.salts.data(), run.empty_keys.data(), keys);
  for (; left != 0; left &= left - 1) {
    const int i = std::countr_zero(left);
    const KeyFeature& field = group.fields[run.feature + i];
    const std::string_view cell = CellAt(text, bounds, i);
    const std::optional<uint64_t> key = CellKey(field.rule(), field.namespace_hash(), cell);
    // The feature words the refusal.
    if (!key) SetCell(run.column + i, cell, builder.row());
    keys[i] = key ? *key : field.Key(builder.row());
  }
}

void DelimitedParser::RefuseCount(std::string_view record, int64_t found) const {
  const int64_t expected = std::ssize(sources_);
  std::string message = StrCat("the line has ", found, found == 1 ? " column" : " columns",
                               ", but ", layout_.reason, " ", expected);
  constexpr std::pair<char, std::string_view> kSeparatorNames[] = {
      {'\t', "tabs"}, {',', "commas"}, {';', "semicolons"}, {'|', "bars"}, {' ', "spaces"}};
  for (const auto& [separator, plural] : kSeparatorNames) {
    if (found == 1 && std::ranges::count(record, separator) + 1 == expected) {
      Refuse(message, "; this line is separated by ", plural);
    }
  }
  if (record.contains('\n')) {
    message += "; a quote joins it with the next line";
  } else if (std::ranges::count(record, layout_.separator) + 1 == expected) {
    message += "; a quote that starts a cell takes in the separators after it";
  } else if (found < expected) {
    message += "; it may be cut short, lack its label, or have lost the separators of empty cells";
  } else {
    message += record.ends_with(layout_.separator) && found == expected + 1
                   ? "; there may be a stray separator at its end"
                   : "; a cell that holds the separator needs double quotes";
  }
  constexpr size_t kShownBytes = 40;
  Refuse(message, "; it starts with ", Quoted{record.substr(0, kShownBytes)});
}

}  // namespace hedgerow
