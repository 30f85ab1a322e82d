#pragma once

#include <set>
#include <string>

#include "data/schema/layout.h"

namespace hedgerow {

// Gives the `open` entries of a table, which are plain text so far, the types that the sample shows
// and the program can read. A column may get further entries. docs/reference/schema.md has the
// rules.
void GuessTypes(const SchemaRequest& request, const DataLayout& layout,
                const std::set<std::string>& open, proto::DataSchema& schema);

}  // namespace hedgerow
