#pragma once

#include <string>
#include <vector>

#include "data/schema/request.h"

// Going on from the schema of a saved model.
namespace hedgerow {

// For a resumed run, in which the saved schema holds. Refuses flags or a given schema that say
// otherwise, and notes the columns that the files have gained.
void RequireSameSchema(const SchemaRequest& request, const proto::DataSchema& saved);

// For a warm start: the entries that are as they were keep their fitted numbers and their keys, so
// that the loaded weights keep their meaning. Notes all that has changed.
void CarryOver(const proto::DataSchema& saved, const FileOptions& options,
               proto::DataSchema& schema);

// For scoring files whose label columns have these other names.
void RenameLabels(const std::vector<std::string>& columns, proto::DataSchema& schema);

}  // namespace hedgerow
