#include "executor/inspect/keys.h"

#include <algorithm>
#include <charconv>

#include "executor/data/cells.h"
#include "executor/data/features/cell_key.h"
#include "executor/data/formats/cell_splitter.h"
#include "executor/data/schema/column_names.h"
#include "executor/data/schema/entries.h"
#include "framework/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {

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

uint64_t KeyOfText(const proto::Manifest& manifest, std::string_view column_and_text) {
  std::vector<std::string> known;
  for (const SchemaColumn& entry : manifest.schema().column()) {
    if (IsKeyColumn(entry)) known.push_back(entry.name());
  }
  size_t colon = column_and_text.find(':');
  Require(colon != std::string_view::npos, Quoted{column_and_text}, " is not COLUMN:TEXT");
  Require(!known.empty(), "the model reads no text columns, so give the key by its number");
  const ColumnNames names(known, false);
  const std::string_view shortest = column_and_text.substr(0, colon);
  // A name may hold colons too.
  while (names.Named(column_and_text.substr(0, colon)) == nullptr) {
    colon = column_and_text.find(':', colon + 1);
    if (colon == std::string_view::npos) {
      Refuse("the model has no text column ", Quoted{shortest}, names.Hint(shortest));
    }
  }
  const SchemaColumn& entry =
      *FindEntry(manifest.schema(), *names.Named(column_and_text.substr(0, colon)));
  Require(entry.cross().empty(), Quoted{entry.name()},
          " is a cross, whose keys are not made of text");
  const std::string text(UnquoteCell(column_and_text.substr(colon + 1)));
  if (entry.role() == SchemaColumn::ID) return ParseKey(text);
  return CellKey(cpu::HashName(NamespaceOf(entry)), text);
}

}  // namespace hedgerow
