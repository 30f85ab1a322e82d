#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/schema.pb.h"

namespace hedgerow {

inline constexpr int kMostColumns = 65536;
inline constexpr int kMostBuckets = 65536;
inline constexpr int kMostCrossed = 8;
inline constexpr double kLeastNegativeRate = 1e-6;

// In any case.
inline constexpr std::array<std::string_view, 5> kUsualLabelNames = {"label", "click", "clk", "y",
                                                                     "target"};

inline bool IsKeyColumn(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  return column.role() == Column::TEXT || column.role() == Column::ID;
}

inline const std::string& SourceOf(const proto::DataSchema::Column& column) {
  return column.has_source() ? column.source() : column.name();
}

// Whether its feature is a part of a timestamp, or the rank of one.
inline bool IsOfTime(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  return column.transform() == Column::HOUR || column.transform() == Column::WEEKDAY ||
         column.transform() == Column::MONTH || column.transform() == Column::TIME_RANK;
}

inline bool IsRanked(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  return column.transform() == Column::RANK || column.transform() == Column::TIME_RANK;
}

// As ForEachItem takes it.
inline std::string_view SeparatorOf(const proto::DataSchema::Column& column) {
  return column.any_separator() ? std::string_view() : column.separator();
}

// Whether rows with no label above 0 are no examples, in training and in evaluation.
inline bool ReadsOnlyPositives(const proto::DataSchema& schema) {
  return schema.negative_rate() == 0;
}

// The decimal mark that the user has given, or else the comma that the model was trained with.
inline std::optional<char> DecimalOf(const proto::DataSchema& schema, std::optional<char> given) {
  return !given && schema.decimal_comma() ? ',' : given;
}

// Whether a column's cells decide its decimal mark and time format together. That came with the key
// rule, and earlier models go on reading each cell by itself.
inline bool ReadsByColumn(const proto::DataSchema& schema) {
  return schema.key_rule() != proto::DataSchema::AS_WRITTEN;
}

// Its `file_column`, or what stands for that.
std::vector<std::string> FileColumnsOf(const proto::DataSchema& schema);

// Whether it has `standardise` or `quantiles`, and lacks their numbers. A fitted column whose data
// gives no boundary has `quantiles: 1`.
bool NeedsFitting(const proto::DataSchema::Column& column);

// Refuses settings that do not go together or with their column's role, and names that repeat.
void CheckSchema(const proto::DataSchema& schema);

}  // namespace hedgerow
