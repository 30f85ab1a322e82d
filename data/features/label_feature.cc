#include "data/features/label_feature.h"

#include <algorithm>
#include <cmath>

#include "data/features/decimal_mark.h"
#include "framework/base/error.h"

namespace hedgerow {

LabelFeature::LabelFeature(const proto::DataSchema::Column& column, ColumnReader reader,
                           bool may_be_missing, bool one_negative)
    : column_(column), reader_(std::move(reader)), may_be_missing_(may_be_missing) {
  for (const std::string& word : column.positive()) words_[word] = 1;
  for (const std::string& word : column.negative()) words_[word] = 0;
  for (int i = 0; i < column.classes_size(); ++i) words_[column.classes(i)] = static_cast<float>(i);
  takes_bits_ = words_.empty() && !column.has_positive_from();
  if (one_negative && column.kind() == proto::DataSchema::Column::BINARY)
    negative_seen_ = std::make_shared<FirstSeen>();
}

std::optional<float> LabelFeature::ReadAny(const Row& row, const Value& value) const {
  if (const std::optional<float> of_word = ValueOfWord(value)) return of_word;
  if (value.is_text() && IsMissing(value.text())) {
    if (may_be_missing_) return std::nullopt;
    if (reader_.CellIn(row).form() == Cell::Form::kAbsent) {
      reader_.Refuse(row, "is missing, and it is the label");
    }
  } else if (words_.empty()) {
    return ValueOfNumber(row, value);
  } else if (column_.negative().empty() && column_.classes().empty()) {
    return 0;
  }
  reader_.Refuse(row, value, Expected());
}

std::optional<float> LabelFeature::ValueOfWord(const Value& value) const {
  if (words_.empty()) return std::nullopt;
  const std::string text = value.Spelt();
  if (const auto exact = words_.find(text); exact != words_.end()) return exact->second;
  // A schema that was guessed has the plain spelling of a number with a comma.
  const bool has_comma = text.contains(',');
  const auto same = [&](const std::string& word) {
    return SameLabel(word, text) || (has_comma && (PlainNumberText(text, ',') == word ||
                                                   PlainNumberText(text, '.') == word));
  };
  if (std::ranges::any_of(column_.positive(), same)) return 1;
  if (std::ranges::any_of(column_.negative(), same)) return 0;
  const auto found = std::ranges::find_if(column_.classes(), same);
  if (found == column_.classes().end()) return std::nullopt;
  return found - column_.classes().begin();
}

void LabelFeature::RequireOneNegative(const Row& row, bool is_minus_one) const {
  if (negative_seen_->Agrees(is_minus_one ? '-' : '0')) return;
  reader_.Refuse(row,
                 "holds both -1 and 0. If both count as 0, train with --positive_from=1; "
                 "otherwise remove the examples whose label is unknown");
}

float LabelFeature::ValueOfNumber(const Row& row, const Value& value) const {
  using Column = proto::DataSchema::Column;
  if (column_.has_positive_from()) {
    return reader_.Number(row, value) >= column_.positive_from() ? 1 : 0;
  }
  const Column::Kind kind = column_.kind();
  const std::string_view text = value.is_text() ? value.text() : "";
  std::optional<double> number = value.is_text() ? ParseWideNumber(text) : value.Number();
  std::optional<bool> truth = ParseTruth(text);
  if (!value.is_text() && (number == 0 || number == 1 || number == -1)) truth = number == 1;
  if (truth) {
    if (negative_seen_ && !*truth) RequireOneNegative(row, number == -1);
    if (kind == Column::BINARY || kind == Column::PROBABILITY || !number) return *truth ? 1 : 0;
  }
  // Other text gets the label's own message.
  if (kind == Column::VALUE || text.contains(',')) number = reader_.Number(row, value);
  const double x = number.value_or(NAN);
  constexpr double kExactInAFloat = 1 << 24;
  const bool fits = kind == Column::VALUE || x == 0 || x == 1 ||
                    (kind == Column::PROBABILITY && x > 0 && x < 1) ||
                    (kind == Column::CLASS && x > 0 && x <= kExactInAFloat && x == std::floor(x));
  if (!fits) reader_.Refuse(row, value, Expected());
  return static_cast<float>(x);
}

std::string LabelFeature::Expected() const {
  using Column = proto::DataSchema::Column;
  if (!column_.negative().empty()) {
    return StrCat(Quoted{column_.positive(0)}, " or ", Quoted{column_.negative(0)});
  }
  if (!column_.classes().empty()) {
    return StrCat("one of the model's ", column_.classes_size(), " classes, such as ",
                  Quoted{column_.classes(0)});
  }
  if (!column_.positive().empty()) return "a label";
  if (column_.kind() == Column::PROBABILITY) return "a number from 0 to 1";
  if (column_.kind() == Column::CLASS) return "a class's number, from 0";
  if (column_.kind() == Column::VALUE || column_.has_positive_from()) return "a number";
  return "0 or 1 (or -1 or 1, false or true, no or yes; --positive names another word)";
}

}  // namespace hedgerow
