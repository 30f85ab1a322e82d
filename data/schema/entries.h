#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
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
  std::vector<bool> goes;
  for (const SchemaColumn& entry : schema.column()) goes.push_back(unwanted(entry));
  auto& entries = *schema.mutable_column();
  int kept = 0;
  for (int i = 0; i < entries.size(); ++i) {
    if (!goes[i]) entries.SwapElements(kept++, i);
  }
  entries.DeleteSubrange(kept, entries.size() - kept);
}

// FindEntry and AddEntry in constant time, for work on every column. While it is in use, entries
// come and go only through it, and keep their names and sources.
class EntryIndex {
 public:
  explicit EntryIndex(proto::DataSchema& schema);

  SchemaColumn* Find(const std::string& name) const;
  // The entries with that source, in order.
  std::vector<SchemaColumn*> Reading(const std::string& source) const;
  SchemaColumn& Add(std::string name, const std::string& source);
  // The entry is found no more, but stays in the schema until Sweep.
  void Erase(const SchemaColumn& entry);
  void Erase(const std::string& name);
  void Sweep();

 private:
  proto::DataSchema* schema_;
  std::unordered_map<std::string, SchemaColumn*> by_name_;
  std::unordered_map<std::string, std::vector<SchemaColumn*>> by_source_;
  std::unordered_set<const SchemaColumn*> erased_;
};

std::vector<SchemaColumn*> EntriesWithRole(proto::DataSchema& schema, SchemaColumn::Role role);

// The columns of the file that have a use, or are ignored. Being crossed is not enough.
std::vector<std::string> SourcesOf(const proto::DataSchema& schema);

// "'a', 'b' and 'c'", cut short if they are many.
std::string ListOf(const std::vector<std::string>& names);

}  // namespace hedgerow
