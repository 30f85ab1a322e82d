#include "data/features/schema_check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/cells.h"
#include "data/column_index.h"
#include "data/features/time_format.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

using Column = proto::DataSchema::Column;

// Beside `name`, `role` and `source`.
std::vector<std::string_view> SettingsOf(const Column& column) {
  std::vector<std::string_view> keys = {"group",           "list",         "separator",
                                        "any_separator",   "max_length",   "valued",
                                        "value_separator", "value_source", "value_scale"};
  switch (column.role()) {
    case Column::LABEL:
      if (column.kind() == Column::CLASS) return {"kind", "classes", "class_share"};
      if (column.kind() != Column::BINARY) return {"kind", "mean", "std"};
      return {"kind", "positive", "negative", "positive_from", "mean", "std"};
    case Column::WEIGHT:
      return {"mean"};
    case Column::NUMBER:
      if (IsRanked(column)) {
        return {"group",      "transform", "width",       "separator",
                "boundaries", "quantiles", "text_as_gap", "fit_on_sample"};
      }
      return {"group", "transform", "width", "separator", "standardise", "mean",
              "std",   "min",       "max",   "gap_flag",  "text_as_gap", "fit_on_sample"};
    case Column::TEXT:
      if (column.cross_size() > 0) return {"group", "namespace", "cross"};
      keys.insert(keys.end(), {"transform", "namespace", "boundaries", "quantiles", "text_as_gap",
                               "fit_on_sample"});
      return keys;
    case Column::ID:
      return keys;
    default:
      return {};
  }
}

void CheckSettingsFitRole(const Column& column) {
  // So that changing one word leaves a column out.
  if (column.role() == Column::IGNORE) return;
  std::vector<std::string_view> allowed = SettingsOf(column);
  allowed.insert(allowed.end(), {"name", "role", "source"});
  std::vector<const google::protobuf::FieldDescriptor*> given;
  Column::GetReflection()->ListFields(column, &given);
  for (const auto* field : given) {
    const bool is_idle = (field->name() == "transform" && column.transform() == Column::NONE) ||
                         (field->name() == "width" && column.width() == 1);
    if (is_idle || std::ranges::contains(allowed, field->name())) continue;
    Refuse("`", field->name(), "` does not apply to ",
           column.cross_size() > 0 && column.role() == Column::TEXT
               ? "a cross"
               : StrCat("the role ", Column::Role_Name(column.role())),
           column.role() == Column::LABEL ? StrCat(" of kind ", Column::Kind_Name(column.kind()))
                                          : "");
  }
}

void RequireScale(const char* name, double value) {
  Require(std::isnormal(static_cast<float>(value)) && value > 0, "`", name,
          "` must be finite and above 0");
}

void CheckMoments(const Column& column) {
  Require(column.has_mean() == column.has_std(), "give both `mean` and `std`, or neither");
  Require(
      !column.has_std() || (std::isfinite(static_cast<float>(column.mean())) &&
                            std::isnormal(static_cast<float>(column.std())) && column.std() > 0),
      "`mean` must be finite, and `std` finite and above 0");
}

void CheckBoundaries(const Column& column) {
  const auto& boundaries = column.boundaries();
  Require(std::ranges::all_of(boundaries, [](double x) { return std::isfinite(x); }) &&
              std::ranges::adjacent_find(boundaries, std::greater_equal()) == boundaries.end(),
          "its boundaries must be finite, and rise");
  Require(
      !column.has_quantiles() || (column.quantiles() >= 1 && column.quantiles() <= kMostBuckets),
      "`quantiles` is ", column.quantiles(), ", but must be from 1 to ", kMostBuckets);
}

void CheckNumberSettings(const Column& column) {
  Require(!IsOfTime(column) || IsRanked(column),
          "HOUR, WEEKDAY and MONTH make keys, so they need the role TEXT");
  Require(column.width() >= 1 && column.width() <= limits::kDataLineBytes, "its width is ",
          column.width(), ", but must be from 1 to ", limits::kDataLineBytes);
  Require(column.width() == 1 || !column.gap_flag(), "`gap_flag` needs the width 1");
  Require(!IsRanked(column) || column.has_quantiles() || !column.boundaries().empty(),
          "a rank needs `quantiles` or `boundaries`");
  Require(column.has_min() == column.has_max() && column.min() <= column.max() &&
              (column.has_std() || !column.has_min()),
          "`min` and `max` go together, in that order, and need `mean` and `std`");
  CheckMoments(column);
  CheckBoundaries(column);
}

void CheckKeySettings(const Column& column) {
  const bool has_buckets = !column.boundaries().empty() || column.has_quantiles();
  Require(column.transform() == Column::NONE || (IsOfTime(column) && !IsRanked(column)),
          "the transform ", Column::Transform_Name(column.transform()), " needs the role NUMBER");
  Require(!has_buckets || !IsOfTime(column), "it cannot have both buckets and a transform");
  CheckBoundaries(column);
  if (column.has_value_scale()) RequireScale("value_scale", column.value_scale());
  Require(column.list() || (!column.has_separator() && !column.has_max_length()),
          "`separator` and `max_length` need `list: true`");
  Require(!column.any_separator() || (column.list() && !column.has_separator()),
          "`any_separator` needs `list: true`, and no `separator`");
  Require(!column.has_max_length() || column.max_length() >= 1, "`max_length` must be 1 or more");
  Require(!column.has_value_separator() || !column.has_value_source(),
          "give `value_separator` or `value_source`, not both");
  Require(!column.has_value_separator() ||
              (!column.value_separator().empty() && column.value_separator() != column.separator()),
          "`value_separator` must not be empty, nor the same as `separator`");
  Require(column.cross_size() != 1 && column.cross_size() <= kMostCrossed, "a cross has from 2 to ",
          kMostCrossed, " parts");
  Require(SourceOf(column) != kOtherSources || column.list(), "the source '*' needs `list: true`");
}

void CheckLabelSettings(const Column& column) {
  CheckMoments(column);
  for (const double share : column.class_share()) RequireScale("class_share", share);
  Require(!column.has_positive_from() || column.positive_size() + column.negative_size() == 0,
          "give `positive_from` or words, not both");
  Require(std::isfinite(column.positive_from()), "`positive_from` must be finite");
  Require(column.negative().empty() || !column.positive().empty(), "`negative` needs `positive`");
  for (const std::string& word : column.positive()) {
    Require(std::ranges::none_of(column.negative(), [&](auto& no) { return SameLabel(word, no); }),
            Quoted{word}, " is both positive and negative");
  }
  std::set<std::string_view> classes;
  for (const std::string& word : column.classes()) {
    Require(classes.insert(word).second, "it has the class ", Quoted{word}, " twice");
  }
}

void CheckSchemaColumn(const Column& column) {
  CheckSettingsFitRole(column);
  Require(!column.separator().empty(), "`separator` is empty");
  if (column.role() == Column::NUMBER) CheckNumberSettings(column);
  if (column.role() == Column::LABEL) CheckLabelSettings(column);
  if (column.role() == Column::WEIGHT && column.has_mean()) RequireScale("mean", column.mean());
  if (IsKeyColumn(column)) CheckKeySettings(column);
}

}  // namespace

std::vector<std::string> FileColumnsOf(const proto::DataSchema& schema) {
  std::vector<std::string> names(schema.file_column().begin(), schema.file_column().end());
  if (!names.empty()) return names;
  std::set<std::string_view> seen;
  for (const proto::DataSchema::Join& join : schema.join())
    seen.insert(join.column().begin(), join.column().end());
  for (const Column& column : schema.column()) {
    const std::string& source = SourceOf(column);
    if (column.cross().empty() && source != kOtherSources && seen.insert(source).second) {
      names.push_back(source);
    }
  }
  return names;
}

bool NeedsFitting(const Column& column) {
  if (column.role() == Column::NUMBER && column.standardise()) return !column.has_std();
  return column.role() != Column::IGNORE && column.quantiles() > 1 && column.boundaries().empty();
}

void CheckSchema(const proto::DataSchema& schema) {
  Require(std::max(schema.column_size(), schema.file_column_size()) <= kMostColumns,
          "the schema has more than the limit of ", kMostColumns, " columns");
  std::set<std::string_view> names;
  std::map<Column::Role, int> roles;
  for (const Column& column : schema.column()) {
    WithContext(StrCat("the schema's column ", Quoted{column.name()}), [&] {
      CheckSchemaColumn(column);
      if (column.role() == Column::IGNORE) return;
      Require(!column.name().empty(), "it needs a name");
      Require(names.insert(column.name()).second,
              "there are two of that name; `source` lets several read one column of the file");
      const bool only_one = column.role() == Column::WEIGHT || column.role() == Column::TIME;
      Require(++roles[column.role()] == 1 || !only_one, "only one column may have the role ",
              Column::Role_Name(column.role()));
      Require(schema.negative_rate() == 1 || ReadsOnlyPositives(schema) ||
                  column.role() != Column::LABEL || column.kind() == Column::BINARY,
              "`negative_rate` needs a binary label");
    });
  }
  for (const proto::DataSchema::Notation& notation : schema.notation()) {
    if (notation.has_time_format())
      WithContext("`time_format`", [&] { CheckTimeFormat(notation.time_format()); });
  }
  Require(ReadsOnlyPositives(schema) ||
              (schema.negative_rate() >= kLeastNegativeRate && schema.negative_rate() <= 1),
          "`negative_rate` is ", schema.negative_rate(), ", but must be from ", kLeastNegativeRate,
          " to 1");
}

}  // namespace hedgerow
