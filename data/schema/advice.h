#pragma once

#include "data/schema/layout.h"

// Checks that a schema, its data and a model suit each other.
namespace hedgerow {

// Refuses another number of labels than the program declares, and a weight or a negative rate that
// the user has asked for and the program would not see.
void RequireProgramSuits(const SchemaRequest& request, const proto::DataSchema& schema);

// Refuses keys with values other than 1, if the program takes the keys without them.
void RequireValuesRead(const SchemaRequest& request, const Sample& sample,
                       const proto::DataSchema& schema);

// Warns of the columns and weights that the program binds to no variable.
void WarnOfUnread(const SchemaRequest& request, const Sample& sample,
                  const proto::DataSchema& schema);

// Warns of categorical columns that look like row ids, of id columns that share rows, and of times
// that are far from today.
void WarnOfLikelyTypes(const SchemaRequest& request, const Sample& sample,
                       const proto::DataSchema& schema);

}  // namespace hedgerow
