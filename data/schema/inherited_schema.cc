#include "data/schema/inherited_schema.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "data/schema/column_flags.h"
#include "data/schema/labels.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

bool AreOfOneKind(const proto::DataSchema& a, const proto::DataSchema& b) {
  const auto is_table = [](const proto::DataSchema& schema) {
    return FormatNamed(schema.format()).family == DataFormat::Family::kTable;
  };
  return !a.format().empty() && (a.format() == b.format() || (is_table(a) && is_table(b)));
}

bool IsMadeFrom(const SchemaColumn& entry, const std::string& source) {
  return entry.cross().empty() && SourceOf(entry) == source;
}

bool HasSameText(const SchemaColumn* a, const SchemaColumn& b) {
  return a != nullptr && a->SerializeAsString() == b.SerializeAsString();
}

// Whether a label keeps its kind and words from one loss to the next.
bool SuitsBoth(const SchemaColumn& label, const LabelUse& before, const LabelUse& now) {
  if (before.loss == now.loss) return before.classes == now.classes;
  return label.kind() == SchemaColumn::BINARY &&
         (now.loss == LabelUse::Loss::kBinary || now.loss == LabelUse::Loss::kOther);
}

// Whether an entry that the user has written takes the place of a former one.
bool Overrules(const SchemaColumn& given, const SchemaColumn& former) {
  if (given.name() == former.name()) return true;
  return given.cross().empty() && IsMadeFrom(former, SourceOf(given)) &&
         (!IsDerived(given) || IsFeature(former) || former.role() == SchemaColumn::IGNORE);
}

}  // namespace

InheritedSchema::InheritedSchema(const SchemaRequest& request, const DataLayout& layout)
    : request_(&request), layout_(&layout) {
  if (request.former == nullptr || !AreOfOneKind(request.former->schema, layout.described)) return;
  FindInData(request.former->schema);
  if (request.needs() != nullptr) SuitProgram(*request.model, request.former->needs);
  YieldToFlags();
}

void InheritedSchema::FindInData(const proto::DataSchema& saved) {
  const proto::DataSchema& described = layout_->described;
  const ColumnNames& names = layout_->names;
  // Otherwise the first rows may just happen to lack a feature.
  const bool listed = described.file_column_size() > 0 || HasFixedColumns(described);
  const bool by_number = saved.file_column_size() == std::ssize(names.all());
  const bool open = FormatNamed(saved.format()).family == DataFormat::Family::kOpenSlots;
  const auto find = [&](const std::string& word) {
    return by_number ? names.Find(word) : names.Named(word);
  };
  // A label that the former model disregarded is not inherited, so that it can now filter the rows.
  const SchemaColumn* unheeded = UnheededLabel(request_->former->needs, saved);
  for (const SchemaColumn& entry : saved.column()) {
    if (&entry == unheeded && entry.role() == SchemaColumn::IGNORE) continue;
    const bool takes_rest = SourceOf(entry) == kOtherSources;
    // It comes back once the new slots have entries of their own.
    if (takes_rest && open && entry.name() == "other" && IsFeature(entry) && !entry.has_group())
      continue;
    const std::string* source = find(SourceOf(entry));
    const bool stands = source != nullptr || takes_rest || entry.cross_size() > 0 ||
                        entry.role() == SchemaColumn::IGNORE || (IsFeature(entry) && !listed);
    if (!stands || (listed && entry.has_value_source() && find(entry.value_source()) == nullptr))
      continue;
    SchemaColumn& copy = *former_.add_column() = entry;
    if (source != nullptr && *source != SourceOf(entry) && entry.cross().empty())
      copy.set_source(*source);
  }
  if (saved.negative_rate() > 0 && saved.negative_rate() < 1)
    former_.set_negative_rate(saved.negative_rate());
}

void InheritedSchema::SuitProgram(const ModelNeeds& needs, const ModelNeeds& before) {
  if (!needs.weight || !needs.label) former_.clear_negative_rate();
  const std::vector<SchemaColumn*> labels = EntriesWithRole(former_, SchemaColumn::LABEL);
  // A program that does not say is taken to learn from one, unless the former did not say either.
  const size_t wanted = needs.declared_labels.value_or(before.declared_labels ? 1 : labels.size());
  for (size_t i = 0; i < labels.size(); ++i) {
    const bool suits = SuitsBoth(*labels[i], before.UseOf(i, labels.size()),
                                 needs.UseOf(i, wanted > i ? wanted : labels.size()));
    if (!suits || i >= wanted) SetRole(SchemaColumn::IGNORE, *labels[i]);
    if (i < wanted) SetRole(SchemaColumn::LABEL, *labels[i]);
    if (!suits) former_.clear_negative_rate();
  }
  for (SchemaColumn& entry : *former_.mutable_column()) {
    const auto group = std::ranges::find(needs.groups, entry.group(), &ModelNeeds::Group::name);
    if (group == needs.groups.end()) {
      entry.clear_group();
      continue;
    }
    // The flag may change the group whose keys it shares.
    for (const ColumnFlags::Group& flag : request_->flags.groups) {
      if (flag.name == group->shares_keys_with) entry.clear_namespace_();
    }
  }
}

// A flag that only repeats what a column was leaves the rest of its settings alone.
void InheritedSchema::YieldToFlags() {
  kept_ = former_;
  const ColumnFlags& flags = request_->flags;
  const auto each = [&](const char* flag, const ColumnFlags::Names& words, const auto& take) {
    for (const auto& match : WithContext(flag, [&] { return layout_->names.Resolve(words); }))
      take(match.name);
  };
  const EntryIndex formers(former_);
  EntryIndex kept(kept_);
  const auto erase = [&](const std::string& source, bool (*such)(const SchemaColumn&)) {
    for (const SchemaColumn* entry : kept.Reading(source)) {
      if (entry->cross().empty() && such(*entry)) kept.Erase(*entry);
    }
  };
  const auto clear = [&](const std::string& source) { erase(source, IsFeature); };
  const auto clear_unless = [&](bool (*such)(const SchemaColumn&)) {
    return [&, such](const std::string& source) {
      const auto agrees = [&](const SchemaColumn* entry) {
        return entry->cross().empty() && such(*entry);
      };
      if (std::ranges::none_of(formers.Reading(source), agrees)) clear(source);
    };
  };
  each("--dense", flags.dense, clear_unless([](const SchemaColumn& entry) {
         return entry.transform() == SchemaColumn::LOG ||
                entry.transform() == SchemaColumn::SIGNED_LOG;
       }));
  each("--standardise", flags.standardise,
       clear_unless([](const SchemaColumn& entry) { return entry.standardise(); }));
  each("--buckets", flags.buckets, clear_unless(IsBucketed));
  each("--ignore", flags.ignore, clear);
  each("--categorical", flags.categorical, [&](const std::string& source) {
    erase(source, [](const SchemaColumn& entry) {
      return IsDerived(entry) || entry.list() || HasValues(entry);
    });
  });
  kept.Sweep();
  for (const ColumnFlags::Group& group : flags.groups) {
    EraseEntries(kept_, [&](const SchemaColumn& entry) {
      return entry.role() == SchemaColumn::IGNORE &&
             std::ranges::any_of(group.columns, [&](const std::string& word) {
               const std::string* source = layout_->names.Find(word);
               return source != nullptr && IsMadeFrom(entry, *source);
             });
    });
  }
}

ColumnFlags InheritedSchema::Flags() const {
  ColumnFlags flags = request_->flags;
  const ColumnNames& names = layout_->names;
  std::set<std::string> spoken_of;
  for (const std::string& word : ColumnWordsOf(flags)) {
    if (const std::string* source = names.Find(word)) spoken_of.insert(*source);
  }
  for (const auto& match : WithContext("--label", [&] { return names.Resolve(flags.label); }))
    spoken_of.insert(match.name);
  for (const SchemaColumn& entry : former_.column()) {
    const std::string& source = SourceOf(entry);
    const auto is_given = [&](const SchemaColumn& given) {
      const std::string* name = names.Find(SourceOf(given));
      return name != nullptr && *name == source;
    };
    if (entry.role() == SchemaColumn::IGNORE && names.Named(source) != nullptr &&
        !spoken_of.contains(source) && std::ranges::none_of(request_->given.column(), is_given)) {
      flags.ignore.push_back(source);
    }
  }
  return flags;
}

void InheritedSchema::AddTo(proto::DataSchema& schema) const {
  if (former_.column().empty()) return;
  const ModelNeeds& before = request_->former->needs;
  // The former run's flags may have overruled the program's entries, and need not be given again.
  if (before.schema) {
    const ModelNeeds* needs = request_->needs();
    const bool from_program =
        needs != nullptr && needs->schema &&
        needs->schema->SerializeAsString() == request_->given.SerializeAsString();
    EraseEntries(schema, [&](const SchemaColumn& entry) {
      return from_program && HasSameText(FindEntry(*before.schema, entry.name()),
                                         *FindEntry(request_->given, entry.name()));
    });
    if (from_program && before.schema->negative_rate() == schema.negative_rate())
      schema.clear_negative_rate();
  }
  if (!schema.has_negative_rate() && former_.has_negative_rate())
    schema.set_negative_rate(former_.negative_rate());

  const proto::DataSchema given = schema;
  // A label, a weight or a time in another column takes over. The former one is no feature.
  const auto is_succeeded = [&](const SchemaColumn& former) {
    return !IsFeature(former) && std::ranges::any_of(given.column(), [&](const auto& entry) {
      return entry.role() == former.role() &&
             std::ranges::none_of(former_.column(), [&](const SchemaColumn& other) {
               return other.role() == entry.role() && Overrules(entry, other);
             });
    });
  };
  for (const SchemaColumn& former : kept_.column()) {
    const auto heir = std::ranges::find_if(
        given.column(), [&](const SchemaColumn& entry) { return Overrules(entry, former); });
    if (heir == given.column().end()) {
      SchemaColumn& entry = *schema.add_column() = former;
      if (is_succeeded(former)) SetRole(SchemaColumn::IGNORE, entry);
    } else if (heir->role() == SchemaColumn::LABEL && former.role() == SchemaColumn::LABEL &&
               !heir->has_kind() && heir->positive().empty() && !heir->has_positive_from()) {
      SchemaColumn& entry = *FindEntry(schema, heir->name()) = former;
      entry.set_name(heir->name());
      if (SourceOf(entry) != SourceOf(former)) entry.set_source(SourceOf(former));
    }
  }
}

bool InheritedSchema::Settles(const std::string& source) const {
  return std::ranges::any_of(kept_.column(),
                             [&](const SchemaColumn& entry) { return IsMadeFrom(entry, source); });
}

bool InheritedSchema::IsStaleCross(const SchemaColumn& entry,
                                   const proto::DataSchema& schema) const {
  return std::ranges::any_of(entry.cross(), [&](const std::string& part) {
    const SchemaColumn* now = FindEntry(schema, part);
    if (now != nullptr && IsKeyColumn(*now)) return false;
    const SchemaColumn* before = FindEntry(former_, part);
    const bool newly_ignored = now != nullptr && now->role() == SchemaColumn::IGNORE &&
                               before != nullptr && before->role() != SchemaColumn::IGNORE;
    return newly_ignored || layout_->names.Named(part) == nullptr;
  });
}

void InheritedSchema::Reconcile(proto::DataSchema& schema) const {
  const auto is_former = [&](const SchemaColumn& entry) {
    return HasSameText(FindEntry(kept_, entry.name()), entry);
  };
  const std::map<std::string, std::string> label_readers = LabelReaders(schema);
  EraseEntries(schema, [&](const SchemaColumn& entry) {
    return IsFeature(entry) && label_readers.contains(entry.name()) && is_former(entry);
  });
  EraseEntries(schema, [&](const SchemaColumn& entry) {
    return IsStaleCross(entry, schema) && is_former(entry);
  });
  for (const SchemaColumn& former : former_.column()) {
    if (!former.has_group()) continue;
    for (SchemaColumn& entry : *schema.mutable_column()) {
      const SchemaColumn* namesake = FindEntry(former_, entry.name());
      if (IsFeature(entry) && !entry.has_group() && IsMadeFrom(entry, SourceOf(former)) &&
          (namesake == nullptr || namesake == &former)) {
        entry.set_group(former.group());
      }
    }
  }
}

void InheritedSchema::RestoreOrder(proto::DataSchema& schema) const {
  std::unordered_map<std::string, int> rank_of;
  for (int i = 0; i < former_.column_size(); ++i) rank_of[former_.column(i).name()] = i;
  std::vector<int> places;
  std::map<int, SchemaColumn> ordered;
  for (int i = 0; i < schema.column_size(); ++i) {
    const SchemaColumn& entry = schema.column(i);
    const auto rank = rank_of.find(entry.name());
    if (rank == rank_of.end() || entry.role() == SchemaColumn::LABEL ||
        entry.role() != former_.column(rank->second).role()) {
      continue;
    }
    if (ordered.emplace(rank->second, entry).second) places.push_back(i);
  }
  auto place = places.begin();
  for (auto& [rank, entry] : ordered) *schema.mutable_column(*place++) = std::move(entry);
}

}  // namespace hedgerow
