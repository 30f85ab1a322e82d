#include "data/schema/column_flags.h"

#include <algorithm>
#include <map>

#include "data/formats/criteo.h"
#include "data/schema/column_traits.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

struct RoleFlag {
  const char* name;
  ColumnFlags::Names ColumnFlags::* columns;
  SchemaColumn::Role role;
};

// Two of these may name one column if they have the same role. --list and --categorical suit
// --id too.
constexpr RoleFlag kRoleFlags[] = {
    {"--label", &ColumnFlags::label, SchemaColumn::LABEL},
    {"--weight", &ColumnFlags::weight, SchemaColumn::WEIGHT},
    {"--time", &ColumnFlags::time, SchemaColumn::TIME},
    {"--ignore", &ColumnFlags::ignore, SchemaColumn::IGNORE},
    {"--dense", &ColumnFlags::dense, SchemaColumn::NUMBER},
    {"--standardise", &ColumnFlags::standardise, SchemaColumn::NUMBER},
    {"--categorical", &ColumnFlags::categorical, SchemaColumn::ID},
    {"--id", &ColumnFlags::id, SchemaColumn::ID},
    {"--list", &ColumnFlags::list, SchemaColumn::ID},
};

class FlagApplier {
 public:
  FlagApplier(const ColumnFlags& flags, const ColumnNames& names, const Sample& sample,
              proto::DataSchema& schema)
      : flags_(&flags), names_(&names), sample_(&sample), schema_(&schema), entries_(schema) {}

  void Apply() {
    for (const RoleFlag& flag : kRoleFlags) Claim(flag);
    for (const RoleFlag& flag : kRoleFlags) ApplyRole(flag);
    for (const std::string& source : Inputs("--buckets", flags_->buckets)) {
      if (SchemaColumn* entry = Derive(source, ".bucket", IsBucketed)) {
        entry->set_quantiles(kUsualQuantiles);
      }
    }
    DeriveFromTime("--hour", flags_->hour, SchemaColumn::HOUR);
    DeriveFromTime("--weekday", flags_->weekday, SchemaColumn::WEEKDAY);
    entries_.Sweep();
    for (const ColumnFlags::Names& parts : flags_->crosses) {
      WithContext("--cross", [&] { Cross(parts); });
    }
    if (flags_->negative_rate) schema_->set_negative_rate(*flags_->negative_rate);
  }

 private:
  struct Owner {
    const RoleFlag* flag;
    bool from_range;
  };

  std::vector<ColumnNames::Match> Resolve(const char* flag, const ColumnFlags::Names& words) const {
    return WithContext(flag, [&] { return names_->Resolve(words); });
  }

  void Claim(const RoleFlag& flag) {
    for (const auto& [source, from_range] : Resolve(flag.name, flags_->*flag.columns)) {
      Owner& owner = owners_.try_emplace(source, Owner{&flag, from_range}).first->second;
      if (owner.flag->role == flag.role) continue;
      Require(owner.from_range != from_range, "the column ", Quoted{source}, " is in both ",
              owner.flag->name, " and ", flag.name);
      if (!from_range) owner = {&flag, from_range};
    }
  }

  // The entry that takes the column's cells as they are.
  SchemaColumn& PlainEntry(const std::string& source) {
    for (SchemaColumn* entry : entries_.Reading(source)) {
      if (!IsDerived(*entry)) return *entry;
    }
    SchemaColumn* namesake = entries_.Find(source);
    if (namesake == nullptr || SourceOf(*namesake) != source || namesake->cross_size() > 0) {
      return entries_.Add(source, source);
    }
    namesake->Clear();
    namesake->set_name(source);
    return *namesake;
  }

  void ApplyRole(const RoleFlag& flag) {
    std::vector<std::string> sources;
    for (auto& match : Resolve(flag.name, flags_->*flag.columns)) {
      // A column with no name is ignored in any case.
      if (!match.name.empty() && owners_.at(match.name).flag->role == flag.role) {
        sources.push_back(std::move(match.name));
      }
    }
    if (sources.empty()) return;
    const bool single = flag.role == SchemaColumn::WEIGHT || flag.role == SchemaColumn::TIME;
    Require(!single || sources.size() == 1, flag.name, " takes one column, not ", ListOf(sources));
    for (const std::string& source : sources) Assign(flag, source);
    if (single || flag.role == SchemaColumn::LABEL) KeepOnly(flag.role, sources);
  }

  void Assign(const RoleFlag& flag, const std::string& source) {
    SchemaColumn& entry = PlainEntry(source);
    const ColumnSample& column = sample_->Of(source);
    if (flag.columns == &ColumnFlags::list) {
      if (!IsKeyColumn(entry)) SetRole(SchemaColumn::TEXT, entry);
      if (!entry.list()) MakeList(column, entry);
    } else if (flag.columns == &ColumnFlags::categorical) {
      SetRole(SchemaColumn::TEXT, entry);
    } else if (flag.columns == &ColumnFlags::dense) {
      const bool criteo = HasCriteoNames(*names_);
      MakeNumber(column, criteo ? SchemaColumn::LOG : SchemaColumn::SIGNED_LOG, entry);
    } else if (flag.columns == &ColumnFlags::standardise) {
      MakeNumber(column, SchemaColumn::NONE, entry);
      entry.set_standardise(true);
    } else {
      SetRole(flag.role, entry);
    }
  }

  // The flag lists all of the entries with this role, in order. A former one is ignored, as it
  // would give the answer away as a feature.
  void KeepOnly(SchemaColumn::Role role, const std::vector<std::string>& sources) {
    const auto rank = [&](const SchemaColumn* entry) {
      return std::ranges::find(sources, SourceOf(*entry)) - sources.begin();
    };
    for (SchemaColumn* entry : EntriesWithRole(*schema_, role)) {
      if (rank(entry) == std::ssize(sources)) SetRole(SchemaColumn::IGNORE, *entry);
    }
    const std::vector<SchemaColumn*> entries = EntriesWithRole(*schema_, role);
    for (size_t i = 0; i < entries.size(); ++i) {
      entries[i]->Swap(*std::ranges::min_element(entries.begin() + i, entries.end(), {}, rank));
    }
    entries_ = EntryIndex(*schema_);
  }

  // A range skips the columns that other flags keep from being features.
  std::vector<std::string> Inputs(const char* flag, const ColumnFlags::Names& words) const {
    std::vector<std::string> sources;
    for (const auto& [source, from_range] : Resolve(flag, words)) {
      const auto owner = owners_.find(source);
      const bool barred =
          owner != owners_.end() && (owner->second.flag->role == SchemaColumn::LABEL ||
                                     owner->second.flag->role == SchemaColumn::IGNORE);
      if (barred && !from_range) {
        Refuse("the column ", Quoted{source}, " is in both ", owner->second.flag->name, " and ",
               flag);
      }
      if (!barred && !source.empty()) sources.push_back(source);
    }
    return sources;
  }

  // A new entry in place of the column's plain text, or null if it has one such already.
  template <typename Predicate>
  SchemaColumn* Derive(const std::string& source, const std::string& suffix,
                       const Predicate& such) {
    const std::vector<SchemaColumn*> readers = entries_.Reading(source);
    if (std::ranges::any_of(readers, [&](const auto* entry) { return such(*entry); }))
      return nullptr;
    const auto owner = owners_.find(source);
    const bool stays =
        owner != owners_.end() && owner->second.flag->columns == &ColumnFlags::categorical;
    for (const SchemaColumn* entry : readers) {
      const bool plain = entry->role() == SchemaColumn::TEXT && !IsDerived(*entry) && !stays;
      if (plain || entry->role() == SchemaColumn::IGNORE) entries_.Erase(*entry);
    }
    return &entries_.Add(source + suffix, source);
  }

  void DeriveFromTime(const char* flag, const ColumnFlags::Names& words,
                      SchemaColumn::Transform part) {
    const std::string suffix = "." + LowerCase(SchemaColumn::Transform_Name(part));
    const auto is_part = [&](const SchemaColumn& entry) { return entry.transform() == part; };
    for (const std::string& source : Inputs(flag, words)) {
      if (SchemaColumn* entry = Derive(source, suffix, is_part)) entry->set_transform(part);
    }
  }

  // A column that is in buckets is crossed by its bucket.
  std::string CrossedName(const std::string& word) const {
    std::vector<std::string> key_entries;
    for (const SchemaColumn& entry : schema_->column()) {
      if (IsKeyColumn(entry)) key_entries.push_back(entry.name());
    }
    const ColumnNames entries(key_entries, false);
    if (const std::string* name = entries.Named(word)) return *name;
    const std::vector<ColumnNames::Match> matches = names_->Resolve({word});
    Require(matches.size() == 1, Quoted{word}, " is a range, and a cross names each column");
    for (const SchemaColumn& entry : schema_->column()) {
      if (SourceOf(entry) != matches[0].name) continue;
      Require(entry.role() != SchemaColumn::LABEL, Quoted{word}, " is the label");
      if (IsKeyColumn(entry)) return entry.name();
    }
    return matches[0].name;
  }

  void Cross(const ColumnFlags::Names& words) {
    Require(words.size() > 1, "join two or more columns with *, as in age*job");
    std::vector<std::string> parts;
    for (const std::string& word : words) parts.push_back(CrossedName(word));
    for (const SchemaColumn& entry : schema_->column()) {
      if (std::ranges::equal(entry.cross(), parts)) return;
    }
    entries_.Add(Join(parts, "*"), "").mutable_cross()->Add(parts.begin(), parts.end());
  }

  const ColumnFlags* flags_;
  const ColumnNames* names_;
  const Sample* sample_;
  proto::DataSchema* schema_;
  EntryIndex entries_;
  std::map<std::string, Owner> owners_;
};

}  // namespace

void ApplyColumnFlags(const ColumnFlags& flags, const ColumnNames& names, const Sample& sample,
                      proto::DataSchema& schema) {
  FlagApplier(flags, names, sample, schema).Apply();
}

std::vector<std::string> ColumnWordsOf(const ColumnFlags& flags) {
  std::vector<std::string> words;
  const auto add = [&](const ColumnFlags::Names& more) { words.append_range(more); };
  for (const RoleFlag& flag : kRoleFlags) add(flags.*flag.columns);
  for (const auto* more : {&flags.buckets, &flags.hour, &flags.weekday}) add(*more);
  for (const ColumnFlags::Names& parts : flags.crosses) add(parts);
  for (const ColumnFlags::Group& group : flags.groups) add(group.columns);
  return words;
}

bool HasCriteoNames(const ColumnNames& names) {
  int unnamed = 0;
  for (const std::string& name : names.all()) unnamed += name.empty() ? 1 : 0;
  bool all = std::ssize(names.all()) - unnamed == criteo::kColumns;
  for (int i = 1; all && i <= criteo::kIds; ++i) {
    all = names.Named(StrCat("C", i)) != nullptr &&
          (i > criteo::kCounts || names.Named(StrCat("I", i)) != nullptr);
  }
  return all;
}

void SetRole(SchemaColumn::Role role, SchemaColumn& entry) {
  const bool had_keys = IsKeyColumn(entry);
  const bool same = entry.role() == role;
  entry.set_role(role);
  if (same) return;
  if (had_keys && IsKeyColumn(entry)) return entry.clear_namespace_();
  SchemaColumn fresh;
  fresh.set_name(entry.name());
  fresh.set_role(role);
  if (entry.has_source()) fresh.set_source(entry.source());
  if (entry.has_group() && IsFeature(fresh)) fresh.set_group(entry.group());
  entry = std::move(fresh);
}

void MakeNumber(const ColumnSample& column, SchemaColumn::Transform transform,
                SchemaColumn& entry) {
  if (entry.role() == SchemaColumn::NUMBER) return;
  SetRole(SchemaColumn::NUMBER, entry);
  if (transform != SchemaColumn::NONE) entry.set_transform(transform);
  if (const int64_t width = VectorWidth(column); width > 1) entry.set_width(width);
}

}  // namespace hedgerow
