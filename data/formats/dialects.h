#pragma once

#include <array>
#include <string>
#include <string_view>

// Delimited text that departs from RFC 4180. Its lines are rewritten to the standard, so that one
// parser reads them all.
namespace hedgerow {

inline constexpr std::string_view kHiveSeparator = "\x01";
inline constexpr std::string_view kTwoColons = "::";

// Files with these separators are written with no regard to quotes.
inline constexpr std::array<std::string_view, 2> kBareSeparators = {kHiveSeparator, kTwoColons};

// How many cells the line has, if quotes protect no separator.
size_t CountBareCells(std::string_view line, std::string_view separator);

// Writes those cells as a line of TSV. A quote is plain text, unless a pair encloses a whole cell.
// With Hive's separator, `\N` is empty, a list's items get bars between them, and a map's values
// get colons before them.
void RewriteBareLine(std::string_view line, std::string_view separator, std::string& out);

// Spark writes a quote within quotes as `\"`, and a backslash as `\\`. If the line makes more sense
// so than by the standard, this writes it with doubled quotes and returns true. `separators` has
// those that the line may have, and `within_quotes` says that an earlier line left a cell open.
bool RewriteBackslashes(std::string_view line, std::string_view separators, bool within_quotes,
                        std::string& out);

}  // namespace hedgerow
