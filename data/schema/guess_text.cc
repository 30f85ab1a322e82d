#include "data/schema/guess_text.h"

#include <algorithm>

#include "data/cells.h"
#include "data/features/list_items.h"
#include "data/schema/column_names.h"
#include "data/schema/complete.h"
#include "data/schema/distinct_counter.h"
#include "data/schema/sample.h"
#include "data/schema/schema_text.h"
#include "framework/base/text.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

class ColumnProfile {
 public:
  ColumnProfile(const SchemaColumn& entry, int source) : entry_(&entry), source_(source) {}

  void Add(const Row& row) {
    if (source_ == ColumnIndex::kNone) return;
    const Cell& cell = row[source_];
    bool any = false;
    const auto add = [&](std::string_view text) {
      if (IsMissing(text)) return;
      any = true;
      const bool valued = entry_->has_value_separator();
      AddValue(valued ? text.substr(0, text.rfind(entry_->value_separator())) : text);
    };
    if (entry_->list()) {
      ForEachItem(cell, entry_->separator(), [&](const Cell::Item& item) { add(item.text); });
    } else {
      ForEachText(cell, add);
    }
    filled_ += any ? 1 : 0;
  }

  std::string Comment(int64_t rows) {
    if (source_ == ColumnIndex::kNone || rows == 0) return TypeOf(*entry_);
    const int64_t distinct = distinct_.Count();
    // Rounded up, so that only a full column shows 0.
    const int64_t tenths = (1000 * (rows - filled_) + rows - 1) / rows;
    std::string text =
        StrCat(TypeOf(*entry_), ": ", distinct_.exact() ? "" : "about ", distinct, " distinct, ",
               tenths / 10, tenths % 10 > 0 ? StrCat(".", tenths % 10) : "", "% missing");
    for (const std::string& example : examples_) {
      text += StrCat(&example == examples_.data() ? "; " : ", ", Quoted{example});
    }
    return text;
  }

 private:
  void AddValue(std::string_view text) {
    constexpr size_t kExamples = 3;
    constexpr size_t kLongestExample = 24;
    distinct_.Add(cpu::HashName(text));
    if (examples_.size() == kExamples) return;
    size_t size = std::min(text.size(), kLongestExample);
    // Not within a character of UTF-8.
    while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
    const std::string example = StrCat(text.substr(0, size), size < text.size() ? "..." : "");
    if (!std::ranges::contains(examples_, example)) examples_.push_back(example);
  }

  const SchemaColumn* entry_;
  int source_;
  int64_t filled_ = 0;
  DistinctCounter distinct_;
  std::vector<std::string> examples_;
};

// What recognising the file would not give again.
proto::DataSchema SettingsToShow(const SchemaRequest& request, proto::DataSchema schema) {
  if (request.options.format.empty() && !request.given.has_format()) schema.clear_format();
  // With partition columns among the numbered ones, the entries would not tell their order.
  const bool is_numbered = std::ranges::all_of(schema.file_column(), IsDigits);
  if (request.given.file_column().empty() &&
      (schema.header() || (request.given.column().empty() && is_numbered))) {
    schema.clear_file_column();
  }
  schema.clear_header();
  schema.clear_join();
  return schema;
}

std::string EntriesText(const proto::DataSchema& schema, std::vector<ColumnProfile>& profiles,
                        int64_t rows) {
  constexpr size_t kWidestAligned = 84;
  size_t width = 0;
  for (const SchemaColumn& entry : schema.column()) {
    if (const size_t size = EntryText(entry).size(); size <= kWidestAligned)
      width = std::max(width, size);
  }
  std::string text;
  for (int i = 0; i < schema.column_size(); ++i) {
    std::string line = EntryText(schema.column(i));
    line.resize(std::max(line.size(), width), ' ');
    text += StrCat(line, "  # ", profiles[i].Comment(rows), "\n");
  }
  return text;
}

}  // namespace

std::string GuessText(const SchemaRequest& request) {
  // The warnings also go into the text, where they are at hand while editing.
  std::string warnings;
  FileOptions options = request.options;
  options.note = [&](const std::string& text) {
    warnings += StrCat("# ", Join(Split(text, '\n'), " "), "\n");
    request.options.Note(text);
  };
  proto::DataSchema schema = CompleteSchema(
      {request.file_system, request.files, options, request.model, request.given, request.flags});
  // So that a column that goes by its number can be given a name.
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (schema.header() || schema.file_column().empty() || entry.has_source()) continue;
    if (IsDigits(entry.name())) entry.set_source(entry.name());
  }

  ColumnIndex sources;
  std::vector<ColumnProfile> profiles;
  const bool has_cells = FormatNamed(schema.format()).family != DataFormat::Family::kImages;
  for (const SchemaColumn& entry : schema.column()) {
    const bool one_source = has_cells && entry.cross().empty() && SourceOf(entry) != kOtherSources;
    profiles.emplace_back(entry,
                          one_source ? sources.Add(SourceOf(entry), false) : ColumnIndex::kNone);
  }
  int64_t rows = 0;
  const auto take = [&](const Row& row, int64_t) {
    for (ColumnProfile& profile : profiles) profile.Add(row);
    return ++rows < kDescribedRows;
  };
  int64_t bad_lines = 0;
  std::string first_complaint;
  const auto count_bad = [&](const std::string& complaint) {
    if (bad_lines++ == 0) first_complaint = complaint;
  };
  for (const DataFile& file : request.files) {
    if (!has_cells || rows == kDescribedRows) break;
    ScanColumns(request, file, schema, sources, Access::kRead, true, take, count_bad);
  }
  if (bad_lines > 0) {
    options.Note(StrCat("Warning: left out ", bad_lines, " of ", rows + bad_lines,
                        " rows as bad lines, which stop training unless --max_bad_lines allows ",
                        "them. The first: ", first_complaint));
  }

  std::string text = StrCat(
      "# A guess for ", schema.format(), " data",
      has_cells ? StrCat(rows == kDescribedRows ? ", from its first " : " of ", rows, " rows") : "",
      ". Edit it, and give it to --schema or put it in data { schema { } }.\n", warnings);
  if (!std::ranges::contains(schema.column(), SchemaColumn::LABEL, &SchemaColumn::role)) {
    text += "# No label was found: give one column the role LABEL.\n";
  }
  text += SettingsText(SettingsToShow(request, schema));
  return text + EntriesText(schema, profiles, rows);
}

}  // namespace hedgerow
