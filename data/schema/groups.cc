#include "data/schema/groups.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "data/schema/column_flags.h"
#include "data/schema/column_traits.h"
#include "data/schema/example_scan.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

using Members = std::vector<SchemaColumn*>;

Members MembersOf(proto::DataSchema& schema, const std::string& group) {
  Members members;
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (entry.group() == group) members.push_back(&entry);
  }
  return members;
}

// The members change places only among themselves.
void SetMembers(const std::string& group, const Members& wanted, proto::DataSchema& schema) {
  for (SchemaColumn* former : MembersOf(schema, group)) former->clear_group();
  std::vector<SchemaColumn> ordered;
  for (SchemaColumn* member : wanted) {
    member->set_group(group);
    ordered.push_back(*member);
  }
  const Members places = MembersOf(schema, group);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = ordered[i];
}

void AddOnce(SchemaColumn& entry, Members& members) {
  if (!std::ranges::contains(members, &entry)) members.push_back(&entry);
}

// A word is an entry's name, or stands for columns and so for all features made from them.
Members EntriesFor(const ColumnFlags::Names& words, const ColumnNames& names,
                   proto::DataSchema& schema) {
  Members members;
  for (const std::string& word : words) {
    SchemaColumn* named = FindEntry(schema, word);
    if (named != nullptr && IsFeature(*named) && names.Named(word) == nullptr) {
      AddOnce(*named, members);
      continue;
    }
    for (const auto& [source, from_range] : names.Resolve({word})) {
      bool any = false;
      for (SchemaColumn& entry : *schema.mutable_column()) {
        if (!IsFeature(entry) || SourceOf(entry) != source) continue;
        AddOnce(entry, members);
        any = true;
      }
      Require(any || from_range, "the column ", Quoted{source}, " is not a feature");
    }
  }
  return members;
}

std::string LooseName(std::string_view name) {
  std::string loose = LowerCase(name);
  std::erase_if(loose, [](char c) { return c == '_' || c == ' ' || c == '-'; });
  return loose;
}

Members UsualMembers(const ModelNeeds::Group& group, proto::DataSchema& schema) {
  Members members;
  for (const std::string& usual : group.usual_columns) {
    for (SchemaColumn* entry : MembersOf(schema, "")) {
      if (IsFeature(*entry) && LooseName(entry->name()) == LooseName(usual))
        AddOnce(*entry, members);
    }
  }
  return members;
}

void RequireKnownGroup(const SchemaRequest& request, const std::string& name, const char* where) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr || std::ranges::contains(needs->groups, name, &ModelNeeds::Group::name))
    return;
  Refuse(where, ": ", request.model->file, " has no group ", Quoted{name},
         needs->groups.empty() ? ", nor any other" : Suggest(name, NamesOf(needs->groups)));
}

Members KeysOf(proto::DataSchema& schema, const std::string& group) {
  Members members = MembersOf(schema, group);
  std::erase_if(members, [](const SchemaColumn* entry) { return !IsKeyColumn(*entry); });
  return members;
}

// Cells that hold several of another column's keys are a list, such as a history of items.
void DetectList(const SchemaRequest& request, const Sample& sample, const SchemaColumn& partner,
                SchemaColumn& entry) {
  const ColumnSample& column = sample.Of(SourceOf(entry));
  const std::optional<char> separator = LikelySeparator(column);
  if (entry.has_list() || IsDerived(entry)) return;
  // The first rows of a log have the shortest histories.
  if (!separator) {
    if (!LikelySeparator(sample.Of(SourceOf(partner)))) MakeList(column, entry);
    return;
  }
  if (LikelySeparator(sample.Of(SourceOf(partner)), std::string(1, *separator))) return;
  MakeList(column, entry);
  request.options.Note(StrCat("Reading the column ", Quoted{entry.name()}, " as a list, split at ",
                              Quoted{entry.separator()}, "."));
}

void ShareKeys(const SchemaRequest& request, const Sample& sample, const ModelNeeds::Group& group,
               proto::DataSchema& schema) {
  const Members own = KeysOf(schema, group.name);
  const Members partners = KeysOf(schema, group.shares_keys_with);
  for (size_t i = 0; i < own.size(); ++i) {
    SchemaColumn& entry = *own[i];
    if (i < partners.size()) DetectList(request, sample, *partners[i], entry);
    if (entry.has_namespace_()) continue;
    Require(i < partners.size(), "the group ", Quoted{group.name}, " shares its keys with ",
            Quoted{group.shares_keys_with}, " column by column, but has ", own.size(),
            " columns to its ", partners.size(), "; list both with --group=NAME=COLS");
    const SchemaColumn& partner = *partners[i];
    if (partner.role() == SchemaColumn::ID && !IsDerived(entry)) SetRole(SchemaColumn::ID, entry);
    Require(entry.role() == partner.role(), "the columns ", Quoted{entry.name()}, " and ",
            Quoted{partner.name()}, " share their keys, so --id must name both or neither");
    if (entry.role() == SchemaColumn::TEXT) entry.set_namespace_(NamespaceOf(partner));
  }
}

}  // namespace

void ApplyGroupFlags(const SchemaRequest& request, const ColumnNames& names,
                     proto::DataSchema& schema) {
  std::set<std::string> groups;
  for (const ColumnFlags::Group& group : request.flags.groups) {
    RequireKnownGroup(request, group.name, "--group");
    Require(!groups.contains(group.name), "--group names ", Quoted{group.name},
            " twice; separate its columns with commas");
    const Members members =
        WithContext("--group", [&] { return EntriesFor(group.columns, names, schema); });
    for (const SchemaColumn* member : members) {
      Require(!groups.contains(member->group()), "--group puts ", Quoted{member->name()},
              " in both ", Quoted{member->group()}, " and ", Quoted{group.name});
    }
    SetMembers(group.name, members, schema);
    groups.insert(group.name);
  }
}

void FillGroups(const SchemaRequest& request, const Sample& sample, proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr) return;
  std::vector<std::string> spare;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.has_group()) RequireKnownGroup(request, entry.group(), "the schema");
    if (IsFeature(entry) && !entry.has_group()) spare.push_back(entry.name());
  }
  for (const ModelNeeds::Group& group : needs->groups) {
    if (!MembersOf(schema, group.name).empty() || group.best_crosses || group.from_values > 0)
      continue;
    const Members usual = UsualMembers(group, schema);
    Require(!usual.empty(), request.model->file, " needs columns for its group ",
            Quoted{group.name}, "; name them with --group=", group.name, "=COLS",
            spare.empty() ? "" : ". The data has " + ListOf(spare));
    SetMembers(group.name, usual, schema);
  }
  for (const ModelNeeds::Group& group : needs->groups) {
    if (!group.shares_keys_with.empty()) ShareKeys(request, sample, group, schema);
  }
}

void GroupByValues(const SchemaRequest& request, proto::DataSchema& schema) {
  if (request.needs() == nullptr) return;
  for (const ModelNeeds::Group& group : request.needs()->groups) {
    if (group.from_values <= 0 || !MembersOf(schema, group.name).empty()) continue;
    ExampleScan scan(request, schema);
    const Members entries = KeysOf(schema, "");
    std::vector<KeyFeature> features;
    for (const SchemaColumn* entry : entries)
      features.emplace_back(*entry, schema, scan.sources(), scan.notations());
    std::vector<std::unordered_set<uint64_t>> seen(entries.size());
    KeyList list;
    // A column that is sorted shows few values at first.
    scan.Run(ExampleScan::Cells::kAll, [&](const Row& row, const ExampleScan::Place& place) {
      for (size_t i = 0; i < entries.size(); ++i) {
        if (std::ssize(seen[i]) >= group.from_values) continue;
        list.Erase(0, list.size());
        features[i].Append(row, list);
        seen[i].insert(list.keys.begin(), list.keys.end());
      }
      return place.number < 10 * kSampleRows;
    });
    for (size_t i = 0; i < entries.size(); ++i) {
      if (std::ssize(seen[i]) >= group.from_values) entries[i]->set_group(group.name);
    }
  }
}

bool IsUsualInGroup(const ModelNeeds& needs, std::string_view column) {
  return std::ranges::any_of(needs.groups, [&](const ModelNeeds::Group& group) {
    return std::ranges::contains(group.usual_columns, LooseName(column), LooseName);
  });
}

}  // namespace hedgerow
