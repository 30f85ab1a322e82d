#pragma once

#include <string>

#include "data/dataset.h"
#include "data/features/side_table.h"

// From a user's table to a SideTable. `key` is its column with the ids; a row with no id is left
// out. `table` needs no schema, and its files must be ones that can be read again.
namespace hedgerow {

// All columns as they stand, for making a schema. An id with two rows that differ is refused if
// `is_strict`, and otherwise has the first.
SideTable ReadWholeTable(const Dataset& table, const std::string& key, bool is_strict);

// The columns that a model with this schema reads, of those that `join` lists. Numbers and times
// are parsed here, once. Refuses a cell that the model could not read, and an id with two rows that
// differ in these columns.
SideTable ReadTableFor(const Dataset& table, const std::string& key,
                       const proto::DataSchema& schema, const proto::DataSchema::Join& join);

// Refuses a table that was read for a model with the `former` schema, if parsing has lost what a
// model with `schema` needs.
void RequireTableServes(const SideTable& table, const proto::DataSchema& former,
                        const proto::DataSchema& schema);

}  // namespace hedgerow
