#pragma once

#include "data/schema/column_names.h"
#include "data/schema/request.h"
#include "data/schema/sample.h"

namespace hedgerow {

// Puts the columns that the flags name into their groups, in that order, and takes all others out.
// Refuses a group that the program lacks.
void ApplyGroupFlags(const SchemaRequest& request, const ColumnNames& names,
                     proto::DataSchema& schema);

// Gives each group of the program that is still empty its usual columns, and shares namespaces
// between groups. Refuses a group that stays empty.
void FillGroups(const SchemaRequest& request, const Sample& sample, proto::DataSchema& schema);

// Fills each group that has `from_values` and no members. The schema has been fitted.
void GroupByValues(const SchemaRequest& request, proto::DataSchema& schema);

// Whether a group of the program takes this column unless the user names others.
bool IsUsualInGroup(const ModelNeeds& needs, std::string_view column);

}  // namespace hedgerow
