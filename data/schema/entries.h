#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/features/schema_check.h"
#include "proto/schema.pb.h"

// Questions about the entries of a schema.
namespace hedgerow {

using SchemaColumn = proto::DataSchema::Column;

inline bool IsFeature(const SchemaColumn& entry) {
  return IsKeyColumn(entry) || entry.role() == SchemaColumn::NUMBER;
}
inline bool IsBucketed(const SchemaColumn& entry) {
  return !IsRanked(entry) && (entry.has_quantiles() || entry.boundaries_size() > 0);
}
inline bool HasValues(const SchemaColumn& entry) {
  return entry.valued() || entry.has_value_separator() || entry.has_value_source();
}
inline const std::string& NamespaceOf(const SchemaColumn& entry) {
  return entry.has_namespace_() ? entry.namespace_() : entry.name();
}
// Whether its keys are worked out from cells: a bucket, a part of a time or a cross.
bool IsDerived(const SchemaColumn& entry);

// Null if there is none.
const SchemaColumn* FindEntry(const proto::DataSchema& schema, std::string_view name);
SchemaColumn* FindEntry(proto::DataSchema& schema, std::string_view name);
// The entry of that name or, if there is none, one that has only the name.
inline SchemaColumn EntryOrPlain(const proto::DataSchema& schema, const std::string& name) {
  SchemaColumn entry;
  if (const SchemaColumn* found = FindEntry(schema, name)) entry = *found;
  entry.set_name(name);
  return entry;
}
// Its name is made to differ from the others'.
SchemaColumn& AddEntry(proto::DataSchema& schema, std::string name, const std::string& source);

template <typename Predicate>
void EraseEntries(proto::DataSchema& schema, const Predicate& unwanted) {
  for (int i = schema.column_size() - 1; i >= 0; --i) {
    if (unwanted(schema.column(i))) schema.mutable_column()->DeleteSubrange(i, 1);
  }
}

std::vector<SchemaColumn*> EntriesWithRole(proto::DataSchema& schema, SchemaColumn::Role role);

// The columns of the file that have a use, or are ignored. Being crossed is not enough.
std::vector<std::string> SourcesOf(const proto::DataSchema& schema);

// "'a', 'b' and 'c'", cut short if they are many.
std::string ListOf(const std::vector<std::string>& names);

}  // namespace hedgerow
