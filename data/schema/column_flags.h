#pragma once

#include <string>
#include <vector>

#include "data/schema/column_names.h"
#include "data/schema/entries.h"
#include "data/schema/request.h"
#include "data/schema/sample.h"

namespace hedgerow {

inline constexpr int64_t kUsualQuantiles = 32;

// Changes and adds entries as the flags say, but for the groups and the labels' words. An entry
// that is already as a flag says stays as it is, so that doing this twice changes nothing.
void ApplyColumnFlags(const ColumnFlags& flags, const ColumnNames& names, const Sample& sample,
                      proto::DataSchema& schema);

// Every word that stands for columns in the flags.
std::vector<std::string> ColumnWordsOf(const ColumnFlags& flags);

// Whether a table has the columns of a Criteo log and no others, whatever its label is called.
bool HasCriteoNames(const ColumnNames& names);

// Gives an entry a role. If that is a new one, it loses the settings of the old.
void SetRole(SchemaColumn::Role role, SchemaColumn& entry);
// The same for a NUMBER, as wide as the sampled lists.
void MakeNumber(const ColumnSample& column, SchemaColumn::Transform transform, SchemaColumn& entry);

}  // namespace hedgerow
