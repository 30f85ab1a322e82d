#include "jobs/editing/keys.h"

#include <algorithm>
#include <charconv>

#include "data/cells.h"
#include "data/features/side_table.h"
#include "data/features/value_key.h"
#include "data/formats/cell_splitter.h"
#include "data/schema/column_names.h"
#include "data/schema/entries.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

ColumnNames KeyColumnsOf(const proto::DataSchema& schema) {
  std::vector<std::string> known;
  for (const SchemaColumn& entry : schema.column()) {
    if (IsKeyColumn(entry)) known.push_back(entry.name());
  }
  for (const proto::DataSchema::Join& join : schema.join()) {
    if (!std::ranges::contains(known, join.key())) known.push_back(join.key());
  }
  Require(!known.empty(), "the model reads no text columns, so give the key by its number");
  return {known, false};
}

// A slot that "*" takes has no entry, and its keys are in the namespace of its own name.
SchemaColumn EntryOfKeys(const proto::DataSchema& schema, std::string_view column) {
  const ColumnNames names = KeyColumnsOf(schema);
  if (const std::string* name = names.Named(column)) {
    SchemaColumn entry = EntryOrPlain(schema, *name);
    Require(SourceOf(entry) != kOtherSources || entry.role() == SchemaColumn::ID, Quoted{*name},
            " stands for several columns; name the one that the text is in");
    return entry;
  }
  const auto rest = std::ranges::find(schema.column(), kOtherSources, &SchemaColumn::source);
  if (rest == schema.column().end() || !IsKeyColumn(*rest))
    Refuse("the model has no text column ", Quoted{column}, names.Hint(column));
  SchemaColumn entry;
  entry.set_name(std::string(column));
  entry.set_role(rest->role());
  return entry;
}

// Such a column hashes the number that it derives from a cell, so other text names no key.
void RequireNumberOf(const char* what, const SchemaColumn& entry, std::string_view text, int first,
                     int last) {
  int number = -1;
  std::from_chars(text.begin(), text.end(), number);
  Require(text.empty() || (text == StrCat(number) && number >= first && number <= last),
          "a key of ", Quoted{entry.name()}, " is named by the number of ", what, ", from ", first,
          " to ", last, ", and not by ", Quoted{text});
}

}  // namespace

uint64_t ParseKey(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude);
  if (digits.empty() || end != digits.end()) {
    Require(!ParseNumber(text), "the key ", Quoted{text},
            " is written as a float, which may have lost digits; write keys as whole numbers");
    Refuse("the key ", Quoted{text}, " is not a whole number in decimal");
  }
  Require(error == std::errc() && (!negative || magnitude <= uint64_t{1} << 63), "the key ",
          Quoted{text}, " does not fit 64 bits");
  return negative ? 0 - magnitude : magnitude;
}

uint64_t KeyOfCell(const proto::DataSchema& schema, std::string_view column,
                   std::string_view text) {
  const SchemaColumn entry = EntryOfKeys(schema, column);
  Require(entry.cross().empty(), Quoted{entry.name()},
          " is a cross, whose keys are not made of text");
  text = TrimCell(text);
  if (entry.role() == SchemaColumn::ID) {
    const std::optional<uint64_t> id = ParseId(text);
    return id ? *id : ParseKey(text);
  }
  if (entry.has_quantiles() || entry.boundaries_size() > 0)
    RequireNumberOf("a bucket", entry, text, 0, entry.boundaries_size());
  if (entry.transform() == SchemaColumn::HOUR) RequireNumberOf("an hour", entry, text, 0, 23);
  if (entry.transform() == SchemaColumn::WEEKDAY) RequireNumberOf("a weekday", entry, text, 1, 7);
  if (entry.transform() == SchemaColumn::MONTH) RequireNumberOf("a month", entry, text, 1, 12);
  const std::optional<uint64_t> key =
      CellKey(schema.key_rule(), cpu::HashName(NamespaceOf(entry)), text);
  if (!key) Refuse("the text for ", Quoted{entry.name()}, " ", InexactComplaint(text));
  return *key;
}

uint64_t KeyOfText(const proto::Manifest& manifest, std::string_view column_and_text) {
  const size_t first = column_and_text.find(':');
  Require(first != std::string_view::npos, Quoted{column_and_text}, " is not COLUMN:TEXT");
  const ColumnNames names = KeyColumnsOf(manifest.schema());
  // A name may hold colons too.
  size_t colon = first;
  while (colon != std::string_view::npos &&
         names.Named(column_and_text.substr(0, colon)) == nullptr)
    colon = column_and_text.find(':', colon + 1);
  if (colon == std::string_view::npos) colon = first;
  return KeyOfCell(manifest.schema(), column_and_text.substr(0, colon),
                   UnquoteCell(column_and_text.substr(colon + 1)));
}

std::vector<int64_t> EraseSideRows(const proto::DataSchema& schema,
                                   const std::vector<uint64_t>& keys, Attachments& side_tables) {
  std::vector<int64_t> lost(side_tables.size());
  for (int i = 0; i < std::ssize(side_tables); ++i) {
    if (!side_tables[i]) continue;
    const SideTable table(side_tables[i]);
    const bool has_numbers = EntryOrPlain(schema, schema.join(i).key()).role() == SchemaColumn::ID;
    std::unordered_set<uint64_t> found;
    const auto seek = [&](uint64_t key) {
      if (table.Find(key)) found.insert(key);
    };
    for (const uint64_t key : keys) {
      if (!has_numbers) {
        seek(key);
        continue;
      }
      // The table has hashed the id's digits, which may have been signed.
      for (const Value& id : {Value(key), Value(static_cast<int64_t>(key))})
        seek(CellKey(proto::DataSchema::ONE_SPELLING, table.space(), id).value_or(0));
    }
    lost[i] = std::ssize(found);
    if (!found.empty()) side_tables[i] = table.Without(found).attachment();
  }
  return lost;
}

}  // namespace hedgerow
