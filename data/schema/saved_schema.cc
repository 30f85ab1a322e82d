#include "data/schema/saved_schema.h"

#include <algorithm>
#include <set>

#include "data/cells.h"
#include "data/schema/advice.h"
#include "data/schema/column_flags.h"
#include "data/schema/groups.h"
#include "data/schema/labels.h"
#include "data/schema/schema_text.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

template <typename... Parts>
[[noreturn]] void RefuseChange(const Parts&... change) {
  Refuse(change...,
         ". A resumed model keeps its schema; --warm_start makes a new one, and takes "
         "the weights that fit it");
}

// The columns that the schema does not know, among the first rows of the first and the last file.
std::vector<std::string> NewColumns(const SchemaRequest& request, const proto::DataSchema& saved) {
  if (HasFixedColumns(saved) || FormatNamed(saved.format()).family != DataFormat::Family::kTable)
    return {};
  ColumnIndex known;
  const ColumnNames names = NamesIn(saved, {""});
  for (const std::string& name : names.all()) {
    if (!name.empty()) known.Add(name, false);
  }
  std::set<std::string> found;
  for (const DataFile* file : std::set{&request.files.front(), &request.files.back()}) {
    // A pipe may be slow to give more than one.
    int64_t rows = file->size ? 100 : 1;
    if (!file->can_peek()) continue;
    const auto take = [&](const Row& row, int64_t) {
      for (const Row::Other& other : row.others()) {
        if (names.Named(other.name) == nullptr) found.emplace(other.name);
      }
      return --rows > 0;
    };
    try {
      ScanColumns(request, *file, saved, known, Access::kPeek, file->size.has_value(), take);
    } catch (const InputError&) {
      // Training reports it better, as it knows which columns it needs.
      continue;
    }
  }
  return {found.begin(), found.end()};
}

// Fills in what completing and fitting a schema may have added to an entry.
SchemaColumn Completed(SchemaColumn entry, const SchemaColumn& saved) {
  if (EqualIgnoringCase(SourceOf(entry), SourceOf(saved))) entry.set_source(SourceOf(saved));
  SchemaColumn merged = saved;
  // These only the user sets.
  merged.clear_transform();
  merged.clear_standardise();
  merged.clear_cross();
  merged.clear_max_length();
  merged.clear_value_source();
  if (!entry.has_quantiles() || entry.boundaries_size() > 0) merged.clear_boundaries();
  if (!entry.has_quantiles()) merged.clear_quantiles();
  if (saved.role() != SchemaColumn::ID) merged.clear_role();
  // Merging would append to these.
  if (entry.positive_size() > 0) merged.clear_positive();
  if (entry.negative_size() > 0) merged.clear_negative();
  if (entry.classes_size() > 0) merged.clear_classes();
  if (entry.class_share_size() > 0) merged.clear_class_share();
  merged.MergeFrom(entry);
  if (saved.quantiles() == 1 && entry.has_quantiles()) merged.set_quantiles(1);
  return merged;
}

// The same entry for all that mean the same.
std::string Meaning(SchemaColumn entry) {
  if (SourceOf(entry) == entry.name()) entry.clear_source();
  if (entry.transform() == SchemaColumn::NONE) entry.clear_transform();
  if (!entry.standardise()) entry.clear_standardise();
  if (entry.kind() == SchemaColumn::BINARY) entry.clear_kind();
  return EntryText(entry);
}

void RequireSameEntries(const proto::DataSchema& now, proto::DataSchema saved) {
  const EntryIndex entries(saved);
  for (const SchemaColumn& entry : now.column()) {
    const SchemaColumn* before = entries.Find(entry.name());
    if (before == nullptr && entry.role() == SchemaColumn::IGNORE) continue;
    if (before == nullptr) RefuseChange("the model has no column ", Quoted{entry.name()});
    // The program has made ranks of all numbers, however they were asked for.
    if (IsRanked(*before) && entry.role() == SchemaColumn::NUMBER) continue;
    if (Meaning(entry) == Meaning(*before)) continue;
    RefuseChange("the model has ", Meaning(*before), ", but this run asks for ", Meaning(entry));
  }
  for (int i = 0; i < saved.column_size(); ++i) {
    if (i < now.column_size() && now.column(i).name() == saved.column(i).name()) continue;
    RefuseChange("the flags put the column ", Quoted{saved.column(i).name()}, " in another place");
  }
  if (now.negative_rate() != saved.negative_rate()) {
    RefuseChange("the negative rate is ", now.negative_rate(), ", but the model's is ",
                 saved.negative_rate());
  }
}

void RequireSameWords(const ColumnFlags& flags, const proto::DataSchema& saved) {
  if (flags.positive.empty() && !flags.positive_from) return;
  const auto agrees = [&](const SchemaColumn& entry) {
    if (flags.positive_from)
      return entry.has_positive_from() && entry.positive_from() == *flags.positive_from;
    return std::ranges::is_permutation(entry.positive(), flags.positive, SameLabel);
  };
  if (std::ranges::any_of(saved.column(), agrees)) return;
  RefuseChange(flags.positive_from ? "--positive_from" : "--positive",
               " is not as the model has it");
}

// The saved schema, with the entries that the user has written and no flag has a say in.
proto::DataSchema WithGiven(const SchemaRequest& request, const ColumnNames& names,
                            proto::DataSchema schema) {
  std::set<std::string> flagged;
  for (const std::string& word : ColumnWordsOf(request.flags)) {
    if (FindEntry(schema, word) != nullptr) flagged.insert(word);
    if (flagged.contains(word) && names.Find(word) == nullptr) continue;
    for (const ColumnNames::Match& match : names.Resolve({word})) flagged.insert(match.name);
  }
  const ColumnFlags& flags = request.flags;
  const auto is_overruled = [&](const SchemaColumn& entry) {
    if (flagged.contains(SourceOf(entry))) return true;
    if (entry.role() == SchemaColumn::WEIGHT) return !flags.weight.empty();
    if (entry.role() == SchemaColumn::TIME) return !flags.time.empty();
    return entry.role() == SchemaColumn::LABEL &&
           (!flags.label.empty() || !flags.positive.empty() || flags.positive_from);
  };
  for (const SchemaColumn& entry : GivenEntries(request, schema, names)) {
    if (is_overruled(entry)) continue;
    SchemaColumn* saved = FindEntry(schema, entry.name());
    if (saved == nullptr) {
      *schema.add_column() = entry;
    } else {
      *saved = Completed(entry, *saved);
    }
  }
  if (request.given.has_negative_rate()) schema.set_negative_rate(request.given.negative_rate());
  return schema;
}

// Finds the entry of a name or, failing that, the first whose name differs only in case.
class Namesakes {
 public:
  explicit Namesakes(const proto::DataSchema& schema) {
    for (const SchemaColumn& entry : schema.column())
      entries_[LowerCase(entry.name())].push_back(&entry);
  }

  const SchemaColumn* Of(const SchemaColumn& entry) const {
    const auto alike = entries_.find(LowerCase(entry.name()));
    if (alike == entries_.end()) return nullptr;
    const auto same = std::ranges::find(alike->second, entry.name(), &SchemaColumn::name);
    return same != alike->second.end() ? *same : alike->second.front();
  }

 private:
  std::unordered_map<std::string, std::vector<const SchemaColumn*>> entries_;
};

void CarryFitted(const SchemaColumn& former, SchemaColumn& entry) {
  if (!NeedsFitting(entry) || entry.transform() != former.transform()) return;
  if (entry.standardise() && former.standardise()) {
    entry.set_mean(former.mean());
    entry.set_std(former.std());
    if (former.has_min()) entry.set_min(former.min());
    if (former.has_max()) entry.set_max(former.max());
  } else if (entry.has_quantiles() && entry.quantiles() == former.quantiles()) {
    *entry.mutable_boundaries() = former.boundaries();
  }
}

// What the user chose for an entry, without what the data decided.
std::string Choices(SchemaColumn entry) {
  if (EqualIgnoringCase(SourceOf(entry), entry.name())) entry.clear_source();
  if (entry.has_quantiles()) entry.clear_boundaries();
  if (!IsFeature(entry)) {
    entry.clear_mean();
    entry.clear_std();
    entry.clear_class_share();
  }
  return Meaning(entry);
}

}  // namespace

void RequireSameSchema(const SchemaRequest& request, const proto::DataSchema& saved) {
  std::vector<std::string> unread = NewColumns(request, saved);
  const ColumnNames names = NamesIn(saved, unread);
  proto::DataSchema now =
      request.given.ByteSizeLong() > 0 ? WithGiven(request, names, saved) : saved;
  ApplyColumnFlags(request.flags, names, Sample(), now);
  try {
    ApplyGroupFlags(request, names, now);
  } catch (const InputError& error) {
    RefuseChange(error.what());
  }
  RequireSameEntries(now, saved);
  RequireSameWords(request.flags, saved);
  RequireProgramSuits(request, saved);
  NoteOnlyPositives(request, saved);
  if (const SchemaColumn* label = request.model ? UnheededLabel(*request.model, saved) : nullptr) {
    request.options.Note(StrCat("Warning: the model takes every row as a positive, whatever its ",
                                Quoted{label->name()}, "; after --warm_start, it leaves out those ",
                                "labelled 0."));
  }
  std::erase_if(unread, [&](const std::string& name) { return FindEntry(now, name) != nullptr; });
  if (unread.empty()) return;
  request.options.Note(StrCat("The model's schema lacks ", ListOf(unread),
                              ", which will not be read; --warm_start makes a new schema."));
}

void CarryOver(const proto::DataSchema& saved, const FileOptions& options,
               proto::DataSchema& schema) {
  const auto note = [&](const auto&... parts) {
    options.Note(StrCat("Warm start: ", parts..., "."));
  };
  if (saved.has_key_rule()) schema.set_key_rule(saved.key_rule());
  const Namesakes formers(saved);
  const Namesakes heirs(schema);
  for (SchemaColumn& entry : *schema.mutable_column()) {
    const SchemaColumn* former = formers.Of(entry);
    if (former == nullptr) {
      if (entry.role() != SchemaColumn::IGNORE)
        note("the column ", Quoted{entry.name()}, " is new");
    } else if (former->role() != entry.role()) {
      note("the column ", Quoted{entry.name()}, " was ", SchemaColumn::Role_Name(former->role()),
           ", and is now ", SchemaColumn::Role_Name(entry.role()));
    } else {
      CarryFitted(*former, entry);
      if (Choices(entry) != Choices(*former)) note(Choices(*former), " is now ", Choices(entry));
      if (entry.role() == SchemaColumn::TEXT && NamespaceOf(entry) != NamespaceOf(*former) &&
          EqualIgnoringCase(NamespaceOf(entry), NamespaceOf(*former))) {
        entry.set_namespace_(NamespaceOf(*former));
      }
    }
  }
  for (const SchemaColumn& former : saved.column()) {
    if (former.role() != SchemaColumn::IGNORE && heirs.Of(former) == nullptr)
      note("the column ", Quoted{former.name()}, " is gone");
  }
  if (saved.negative_rate() != schema.negative_rate())
    note("the negative rate was ", saved.negative_rate(), ", and is now ", schema.negative_rate());
  if (saved.decimal_comma() != schema.decimal_comma())
    note("the decimal mark is now a ", schema.decimal_comma() ? "comma" : "point");
}

void RenameLabels(const std::vector<std::string>& columns, proto::DataSchema& schema) {
  const std::vector<SchemaColumn*> labels = EntriesWithRole(schema, SchemaColumn::LABEL);
  Require(columns.size() == labels.size(), "--label names ", ListOf(columns),
          ", but the model's number of labels is ", labels.size());
  const ColumnNames names = NamesIn(schema, {});
  for (size_t i = 0; i < labels.size(); ++i) {
    const std::string* known = names.Find(columns[i]);
    if (known == nullptr)
      std::ranges::replace(*schema.mutable_file_column(), std::string(SourceOf(*labels[i])),
                           columns[i]);
    labels[i]->set_source(known != nullptr ? *known : columns[i]);
  }
}

}  // namespace hedgerow
