#include "data/schema/advice.h"

#include <algorithm>
#include <map>

#include "data/cells.h"
#include "data/features/time_format.h"
#include "data/schema/column_traits.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

const ModelNeeds::Group& GroupOf(const ModelNeeds& needs, const SchemaColumn& entry) {
  const auto group = std::ranges::find(needs.groups, entry.group(), &ModelNeeds::Group::name);
  return group != needs.groups.end() ? *group : needs.ungrouped;
}

bool IsWeight(const SchemaColumn& entry) { return entry.role() == SchemaColumn::WEIGHT; }

// As a shell takes it.
std::string FlagFor(const char* flag, const std::vector<std::string>& names) {
  constexpr size_t kLongestShown = 100;
  const std::string list = Join(names, ",");
  if (list.size() > kLongestShown) return StrCat(flag, "=COLS");
  const bool plain =
      LowerCase(list).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.,-") == list.npos;
  return plain ? StrCat(flag, "=", list) : StrCat(flag, "=", Quoted{list});
}

void RequireNumberOfLabels(const ModelNeeds& needs, const proto::DataSchema& schema) {
  const size_t labels =
      std::ranges::count(schema.column(), SchemaColumn::LABEL, &SchemaColumn::role);
  const size_t wanted = needs.declared_labels.value_or(labels);
  Require(wanted == labels, needs.file, " learns from ", wanted, wanted == 1 ? " label" : " labels",
          ", but the data has ", labels, "; list them with --label, separated by commas");
}

// The number itself is the key, so two such columns meet in one table.
void WarnOfSharedIds(const SchemaRequest& request, const Sample& sample,
                     const proto::DataSchema& schema) {
  std::map<std::pair<std::string, std::string_view>, const SchemaColumn*> owners;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() != SchemaColumn::ID || entry.list()) continue;
    for (const std::string& text : sample.Of(SourceOf(entry)).texts) {
      const SchemaColumn* owner = owners.try_emplace({entry.group(), text}, &entry).first->second;
      if (owner == &entry) continue;
      return request.options.Note(
          StrCat("Warning: the id columns ", ListOf({owner->name(), entry.name()}), " both hold ",
                 Quoted{text}, ", and so share its row. As text, each has rows of its own."));
    }
  }
}

// Any number passes for a count of seconds.
void WarnOfOddTimes(const SchemaRequest& request, const Sample& sample,
                    const proto::DataSchema& schema) {
  if (!request.options.time_format.empty()) return;
  std::set<std::string> sources;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() == SchemaColumn::TIME || IsOfTime(entry)) sources.insert(SourceOf(entry));
  }
  for (const std::string& source : sources) {
    const std::vector<std::string>& texts = sample.Of(source).texts;
    const auto first = std::ranges::find_if_not(texts, IsMissing);
    if (first == texts.end() || LikelyTimeFormats(sample.Of(source)).front() != kSecondsFormat)
      continue;
    request.options.Note(StrCat("Warning: the column ", Quoted{source}, " is read as Unix times, ",
                                "which puts ", Quoted{*first}, " far from today. If it holds ",
                                "dates, give their layout with --time_format."));
  }
}

}  // namespace

void RequireProgramSuits(const SchemaRequest& request, const proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr) return;
  RequireNumberOfLabels(*needs, schema);
  Require(schema.negative_rate() > 0 || !needs->label, request.model->file,
          " learns from labels, but `negative_rate: 0` leaves out all that are 0");
  if (needs->weight) return;
  const bool weighted =
      !request.flags.weight.empty() || std::ranges::any_of(request.given.column(), IsWeight);
  Require(!weighted && (schema.negative_rate() == 1 || ReadsOnlyPositives(schema)),
          weighted ? "--weight" : "--negative_rate",
          " needs a program that weighs its examples, but ", request.model->file,
          " binds no `weight`; add weight: \"weight\" to its `data`, and give that to its loss");
}

void RequireValuesRead(const SchemaRequest& request, const Sample& sample,
                       const proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr) return;
  for (const SchemaColumn& entry : schema.column()) {
    const ModelNeeds::Group& reads = GroupOf(*needs, entry);
    if (!IsKeyColumn(entry) || !reads.sparse || reads.values) continue;
    const bool valued = entry.has_value_separator() || entry.has_value_source() ||
                        (entry.valued() && sample.Of(SourceOf(entry)).has_values);
    Require(!valued, "the keys in ", Quoted{entry.name()}, " have values, but ",
            request.model->file,
            " binds no `values` for them, so each would count as 1. Add values: \"values\" beside "
            "its `sparse` and give that to its pool; or, to drop them, say `valued: false` for the "
            "column in a schema");
  }
}

void WarnOfUnread(const SchemaRequest& request, const Sample& sample,
                  const proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr) return;
  std::map<std::string, std::vector<std::string>> unread;
  for (const SchemaColumn& entry : schema.column()) {
    const ModelNeeds::Group& reads = GroupOf(*needs, entry);
    const ColumnSample& column = sample.Of(SourceOf(entry));
    const char* lack = nullptr;
    if (entry.role() == SchemaColumn::NUMBER && !reads.dense) {
      lack = "`dense` for the numbers in ";
    } else if (IsKeyColumn(entry) && !reads.sparse) {
      lack = "`sparse` for the keys in ";
    } else if (entry.role() == SchemaColumn::LABEL && !needs->label &&
               !ReadsOnlyPositives(schema)) {
      lack = "`label` for the labels in ";
    } else if (IsWeight(entry) && !needs->weight &&
               std::ranges::any_of(
                   column.texts, [](const std::string& text) { return ParseNumber(text) != 1; })) {
      lack = "`weight` for the weights in ";
    }
    if (lack != nullptr && SourceOf(entry) != kOtherSources) unread[lack].push_back(entry.name());
  }
  for (const auto& [lack, names] : unread) {
    request.options.Note(
        StrCat("Warning: the program binds no ", lack, ListOf(names), ", and will not read them",
               needs->groups.empty() ? "." : "; --group=NAME=COLS adds columns to a group."));
  }
}

void WarnOfLikelyTypes(const SchemaRequest& request, const Sample& sample,
                       const proto::DataSchema& schema) {
  if (FormatNamed(schema.format()).family != DataFormat::Family::kTable) return;
  std::vector<std::string> row_ids;
  const bool drops = request.needs() != nullptr && request.needs()->drop_row_ids;
  for (const SchemaColumn& entry : schema.column()) {
    if (drops || !IsKeyColumn(entry) || IsDerived(entry) || entry.list()) continue;
    if (LooksLikeRowId(SourceOf(entry), sample.Of(SourceOf(entry))))
      row_ids.push_back(SourceOf(entry));
  }
  if (!row_ids.empty()) {
    request.options.Note(StrCat("Warning: the column", row_ids.size() > 1 ? "s " : " ",
                                ListOf(row_ids), row_ids.size() > 1 ? " look" : " looks",
                                " like a row id, with a new value in every row; ",
                                FlagFor("--ignore", row_ids), " leaves that out."));
  }
  WarnOfSharedIds(request, sample, schema);
  WarnOfOddTimes(request, sample, schema);
}

}  // namespace hedgerow
