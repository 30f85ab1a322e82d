#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/features/list_items.h"
#include "data/schema/entries.h"
#include "data/schema/sample.h"

// What a sampled column looks like.
namespace hedgerow {

// The one among `candidates` that the most cells hold, or the first of several. A space counts
// only if no other does.
std::optional<char> LikelySeparator(const ColumnSample& column,
                                    std::string_view candidates = kListSeparators);
// For guessing what a column is. ScanNotations decides how it is read.
char LikelyDecimal(const ColumnSample& column);
std::vector<std::string> LikelyTimeFormats(const ColumnSample& column);
// Makes the entry a list, with the separators that the sample shows.
void MakeList(const ColumnSample& column, SchemaColumn& entry);
// How many numbers a cell holds: as a list of its format, in brackets, or between bars.
int64_t VectorWidth(const ColumnSample& column);

// Many cells hold a separator that plain text seldom does, or all are lists in brackets.
bool LooksLikeList(const ColumnSample& column);
// No value repeats, so that a model can learn nothing from it.
bool LooksLikeRowId(std::string_view name, const ColumnSample& column);
bool LooksLikeTime(std::string_view name, const ColumnSample& column);
// Most of its texts are numbers, and some are not written as whole ones.
bool HasFractions(const ColumnSample& column);
// Many different numbers, with fractions among them.
bool LooksContinuous(const ColumnSample& column);
// Many different whole numbers that are small, under a name that does not suggest an id.
bool LooksLikeCounts(std::string_view name, const ColumnSample& column);

}  // namespace hedgerow
