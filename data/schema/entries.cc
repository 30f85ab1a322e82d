#include "data/schema/entries.h"

#include <algorithm>
#include <unordered_set>

#include "data/column_index.h"
#include "framework/base/text.h"

namespace hedgerow {

bool IsDerived(const SchemaColumn& entry) {
  return IsBucketed(entry) || entry.cross_size() > 0 || IsOfTime(entry);
}

const SchemaColumn* FindEntry(const proto::DataSchema& schema, std::string_view name) {
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.name() == name) return &entry;
  }
  return nullptr;
}

SchemaColumn* FindEntry(proto::DataSchema& schema, std::string_view name) {
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (entry.name() == name) return &entry;
  }
  return nullptr;
}

SchemaColumn& AddEntry(proto::DataSchema& schema, std::string name, const std::string& source) {
  return EntryIndex(schema).Add(std::move(name), source);
}

EntryIndex::EntryIndex(proto::DataSchema& schema) : schema_(&schema) {
  for (SchemaColumn& entry : *schema.mutable_column()) {
    by_name_.emplace(entry.name(), &entry);
    by_source_[SourceOf(entry)].push_back(&entry);
  }
}

SchemaColumn* EntryIndex::Find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

std::vector<SchemaColumn*> EntryIndex::Reading(const std::string& source) const {
  const auto found = by_source_.find(source);
  return found != by_source_.end() ? found->second : std::vector<SchemaColumn*>();
}

SchemaColumn& EntryIndex::Add(std::string name, const std::string& source) {
  while (by_name_.contains(name)) name += '_';
  SchemaColumn& entry = *schema_->add_column();
  entry.set_name(name);
  if (!source.empty() && source != name) entry.set_source(source);
  by_name_.emplace(std::move(name), &entry);
  by_source_[SourceOf(entry)].push_back(&entry);
  return entry;
}

void EntryIndex::Erase(const SchemaColumn& entry) {
  if (Find(entry.name()) == &entry) by_name_.erase(entry.name());
  std::erase(by_source_[SourceOf(entry)], &entry);
  erased_.insert(&entry);
}

void EntryIndex::Erase(const std::string& name) {
  if (const SchemaColumn* entry = Find(name)) Erase(*entry);
}

void EntryIndex::Sweep() {
  EraseEntries(*schema_, [&](const SchemaColumn& entry) { return erased_.contains(&entry); });
  erased_.clear();
}

std::vector<SchemaColumn*> EntriesWithRole(proto::DataSchema& schema, SchemaColumn::Role role) {
  std::vector<SchemaColumn*> entries;
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (entry.role() == role) entries.push_back(&entry);
  }
  return entries;
}

std::vector<std::string> SourcesOf(const proto::DataSchema& schema) {
  std::vector<std::string> sources;
  std::unordered_set<std::string> seen = {std::string(kOtherSources)};
  const auto add = [&](const std::string& source) {
    if (seen.insert(source).second) sources.push_back(source);
  };
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.cross().empty()) add(SourceOf(entry));
    if (entry.has_value_source()) add(entry.value_source());
  }
  return sources;
}

std::string ListOf(const std::vector<std::string>& names) {
  constexpr size_t kMostListed = 6;
  const size_t listed = names.size() > kMostListed ? kMostListed - 1 : names.size();
  std::string text;
  for (size_t i = 0; i < listed; ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    AppendTo(text, Quoted{names[i]});
  }
  return listed < names.size() ? StrCat(text, " and ", names.size() - listed, " more") : text;
}

}  // namespace hedgerow
