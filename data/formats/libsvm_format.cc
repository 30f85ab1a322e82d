// label[:weight] [qid:N] index:value ... [# comment]
#include <algorithm>

#include "data/cells.h"
#include "data/features/schema_check.h"
#include "data/formats/slot_parser.h"
#include "data/formats/slot_recognition.h"

namespace hedgerow {
namespace {

constexpr std::string_view kQueryColumn = "qid";
constexpr std::string_view kIndexColumn = "features";

bool IsQuery(std::string_view token) { return token.starts_with("qid:"); }

Tokens TokensBeforeComment(std::string_view line) { return Tokens(line.substr(0, line.find('#'))); }

// At the start of a line, `1:2` is a label with a weight or, in a file for scoring, a feature.
class WeightedLabels {
 public:
  explicit WeightedLabels(const ReadRequest& request) : expected_(IsSampling(request)) {
    for (const proto::DataSchema::Column& column : request.schema.column()) {
      if (SourceOf(column) == kWeightColumn) expected_ = true;
      if (SourceOf(column) == kLabelColumn) {
        only_truths_ = column.kind() == proto::DataSchema::Column::BINARY &&
                       column.positive().empty() && !column.has_positive_from();
      }
    }
  }

  // Whether the training file had them.
  bool expected() const { return expected_; }
  // For a first token that has a colon.
  bool RulesOut(const Tokens& tokens) const {
    const std::string_view left = ColonPair(tokens.token()).left;
    return only_truths_ && IsDigits(left) && !ParseTruth(left);
  }
  static bool Proves(const Tokens& tokens) {
    return !IsDigits(ColonPair(tokens.token()).left) || IsQuery(tokens.Peek());
  }

  // For lines that could be either, goes by the first line of the file that cannot.
  void LearnFrom(const FileRequest& request) {
    bool settled = false;
    PeekLines(request, '#', [&](std::string_view line) {
      if (settled) return;
      const Tokens tokens = TokensBeforeComment(line);
      if (!ColonPair(tokens.token()).has_colon || IsQuery(tokens.token())) return;
      settled = Proves(tokens) || RulesOut(tokens);
      if (settled) expected_ = Proves(tokens);
    });
  }

 private:
  bool expected_;
  bool only_truths_ = false;
};

class LibSvmParser final : public HeadFirstParser {
 public:
  explicit LibSvmParser(const ReadRequest& request)
      : HeadFirstParser(request, {kLabelColumn, kWeightColumn, kQueryColumn}),
        label_(request, kLabelColumn),
        weight_(request, kWeightColumn),
        query_(request, kQueryColumn),
        weighted_(request),
        labelled_(label_.required() || IsSampling(request)) {}

  void LearnFrom(const FileRequest& request) {
    if (!labelled_ && request.file.size) weighted_.LearnFrom(request);
  }

 private:
  Tokens ReadHead(std::string_view line, Row& row) const override {
    Tokens tokens = TokensBeforeComment(line);
    const ColonPair first(tokens.token());
    if (!first.has_colon || IsWeightedLabel(tokens)) {
      RequireOneLabel(tokens);
      label_.Set(row, first.left, 1);
      if (first.has_colon) weight_.Set(row, first.right, 1);
      tokens.Advance();
    }
    if (IsQuery(tokens.token())) {
      query_.Set(row, ColonPair(tokens.token()).right, tokens.number());
      tokens.Advance();
    }
    return tokens;
  }

  bool IsWeightedLabel(const Tokens& tokens) const {
    if (IsQuery(tokens.token())) return false;
    if (!labelled_) {
      return WeightedLabels::Proves(tokens) ||
             (weighted_.expected() && !weighted_.RulesOut(tokens));
    }
    if (!weighted_.expected()) {
      tokens.Reject(": either the line has no label, or its label has a weight and the schema has ",
                    "no column 'weight'");
    }
    return true;
  }

  void ReadSlots(std::string_view /*line*/, Tokens tokens, Row& row) const override {
    Cell& features = tokens.ListIn(row, kIndexColumn);
    for (; !tokens.done(); tokens.Advance()) {
      const ColonPair feature(tokens.token());
      if (!feature.has_colon) tokens.Reject(" and not LibSVM's index:value");
      tokens.RequireId(feature.left, "index");
      const float value = tokens.Value(feature.right, "value");
      if (value != 0) features.Add(feature.left, value);
    }
  }

  FixedColumn label_;
  FixedColumn weight_;
  FixedColumn query_;
  WeightedLabels weighted_;
  bool labelled_;
};

std::unique_ptr<RecordReader> OpenLibSvm(const FileRequest& request) {
  const auto parser = std::make_shared<LibSvmParser>(request);
  parser->LearnFrom(request);
  return OpenLines(request, parser, '#');
}

void DescribeLibSvm(const FileRequest& request, const std::vector<std::string>& /*expected*/,
                    proto::DataSchema& schema) {
  bool has_weights = false;
  bool has_queries = false;
  PeekLines(request, '#', [&](std::string_view line) {
    const Tokens tokens = TokensBeforeComment(line);
    has_weights = has_weights || ColonPair(tokens.token()).has_colon;
    has_queries = has_queries || IsQuery(tokens.Peek());
  });
  AddFixedColumn(kLabelColumn, proto::DataSchema::Column::LABEL, schema);
  if (has_weights) AddFixedColumn(kWeightColumn, proto::DataSchema::Column::WEIGHT, schema);
  if (has_queries) AddFixedColumn(kQueryColumn, proto::DataSchema::Column::IGNORE, schema);
}

HEDGEROW_REGISTER_FORMAT(kLibSvm, {.family = DataFormat::Family::kOpenSlots,
                                   .has_lines = HasSlotLines<kLibSvm>,
                                   .open = OpenLibSvm,
                                   .line_parser = MakeParser<LibSvmParser>,
                                   .describe = DescribeLibSvm,
                                   .has_ids = true,
                                   .has_values = true});

}  // namespace
}  // namespace hedgerow
