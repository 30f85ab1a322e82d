#include "executor/inspect/keys.h"

#include <algorithm>
#include <charconv>

#include "executor/data/cells.h"
#include "executor/data/formats/cell_splitter.h"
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
  const size_t colon = column_and_text.find(':');
  Require(colon != std::string_view::npos, Quoted{column_and_text}, " is not COLUMN:TEXT");
  const std::string_view column = column_and_text.substr(0, colon);
  std::vector<std::string> known;
  for (const proto::DataSchema::Column& other : manifest.schema().column()) {
    if (other.role() == proto::DataSchema::Column::TEXT) known.push_back(other.name());
  }
  Require(!known.empty(), "the model reads no text columns, so give the key by its number");
  if (std::ranges::count(known, column) == 0) {
    Refuse("the model has no text column ", Quoted{column}, Suggest(column, known));
  }
  return cpu::TextKey(cpu::HashName(column), UnquoteCell(column_and_text.substr(colon + 1)));
}

}  // namespace hedgerow
