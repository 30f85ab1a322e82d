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
// It stops counting at `enough`.
size_t DistinctTexts(const ColumnSample& column, size_t enough = SIZE_MAX);
// Empty unless all but a few strays are numbers or missing.
std::vector<double> NumbersOf(const ColumnSample& column);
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
// The cells that are neither missing nor times in the column's layout.
int64_t CountOddTimes(const ColumnSample& column);
// All but a few strays are times.
bool LooksLikeTime(std::string_view name, const ColumnSample& column);
// Most of its texts are numbers, and some are not written as whole ones.
bool HasFractions(const ColumnSample& column);
// Its whole numbers have neither the name nor the look of ids.
bool MayBeCounts(std::string_view name, const ColumnSample& column);

}  // namespace hedgerow
