// [label [importance [initial]]] [tag]|[namespace[:scale]] feature[:value] ... |...
#include <atomic>
#include <cmath>
#include <utility>

#include "data/cells.h"
#include "data/formats/forwarding_reader.h"
#include "data/formats/slot_parser.h"
#include "data/formats/slot_recognition.h"

namespace hedgerow {
namespace {

constexpr std::string_view kTagColumn = "tag";

// `bar_and_name` is the start of a namespace. Its column keeps the bar where the name alone is
// empty, or has another meaning.
std::string_view NamespaceColumn(std::string_view bar_and_name) {
  const std::string_view name = bar_and_name.substr(1);
  const auto is_name = [name](std::string_view other) {
    return name.size() == other.size() && EqualIgnoringCase(name, other);
  };
  const bool taken = name.empty() || name == kOtherSources || is_name(kLabelColumn) ||
                     is_name(kWeightColumn) || is_name(kTagColumn);
  return taken ? bar_and_name : name;
}

// Whether the text after a feature's colon is a word, as in `city:Paris`, and no attempt at a
// number.
bool IsWordValue(std::string_view value) {
  if (value.empty() || IsDigits(value.substr(0, 1))) return false;
  if (value.front() == '-' || value.front() == '+' || value.front() == '.') return false;
  return !EqualIgnoringCase(value, "nan") && !EqualIgnoringCase(value, "inf") &&
         !EqualIgnoringCase(value, "infinity");
}

// `text` runs from a bar to the next. Gives the number of its last token.
int32_t ReadNamespace(std::string_view text, int32_t tokens_before, Row& row) {
  Tokens tokens(text, tokens_before);
  const ColonPair start(tokens.token());
  const float scale = start.has_colon ? tokens.Value(start.right, "scale") : 1;
  Cell& cell = tokens.ListIn(row, NamespaceColumn(start.left));
  int32_t unnamed = 0;
  for (tokens.Advance(); !tokens.done(); tokens.Advance()) {
    const ColonPair feature(tokens.token());
    std::string_view name = tokens.token();
    float value = scale;
    if (feature.has_colon && !IsWordValue(feature.right)) {
      name = feature.left;
      if (name.empty()) name = row.NewText().assign(std::to_string(unnamed++));
      if (!feature.right.empty()) value *= tokens.Value(feature.right, "value");
      if (!std::isfinite(value)) tokens.Reject(", which is too large at the scale ", scale);
    }
    if (value != 0) cell.Add(name, value);
  }
  return tokens.number();
}

void RequireSimpleLabel(const Tokens& tokens) {
  const std::string_view label = tokens.token();
  if (label == "shared" || label == "ccb" || label == "slates") {
    tokens.Reject(": examples of several lines are not supported");
  }
  if (ColonPair(label).has_colon) {
    tokens.Reject(": cost-sensitive and contextual-bandit labels are not supported");
  }
  RequireOneLabel(tokens);
}

// `head` is what the line has before its first bar.
bool IsTag(const Tokens& tokens, std::string_view head) {
  const std::string_view token = tokens.token();
  const bool touches_bar = token.data() + token.size() == head.data() + head.size();
  return touches_bar || (token.starts_with('\'') && tokens.Peek().empty());
}

// A number that touches the bar may be meant as a label, so the parser is left to refuse that.
bool IsUnlabelled(std::string_view line) {
  const std::string_view head = line.substr(0, line.find('|'));
  const Tokens tokens(head);
  return head.size() < line.size() &&
         (tokens.done() || (IsTag(tokens, head) && !ParseNumber(tokens.token())));
}

class VowpalWabbitParser final : public HeadFirstParser {
 public:
  explicit VowpalWabbitParser(const ReadRequest& request)
      : HeadFirstParser(request, {kLabelColumn, kWeightColumn, kTagColumn}),
        label_(request, kLabelColumn),
        weight_(request, kWeightColumn),
        tag_(request, kTagColumn),
        options_(&request.options) {}

 private:
  Tokens ReadHead(std::string_view line, Row& row) const override {
    const size_t bar = line.find('|');
    Require(bar != std::string_view::npos, "the line has no '|', which Vowpal Wabbit's format ",
            "puts before the features; it is ", Quoted{line});
    Tokens tokens(line.substr(0, bar));
    for (; !tokens.done(); tokens.Advance()) {
      const std::string_view token = tokens.token();
      if (IsTag(tokens, line.substr(0, bar))) {
        ReadTag(tokens, row);
      } else if (tokens.number() == 1) {
        RequireSimpleLabel(tokens);
        label_.Set(row, token, 1);
      } else if (!ParseNumber(token)) {
        tokens.Reject(" and not a finite number; a tag must touch the '|' or start with a quote");
      } else if (tokens.number() == 2) {
        weight_.Set(row, token, 2);
      } else if (tokens.number() > 3) {
        tokens.Reject(": only a label, an importance and an initial prediction precede the tag");
      } else if (ParseNumber(token) != 0.0F && !has_noted_initial_.exchange(true)) {
        options_->Note("Warning: the lines' initial predictions are not added to the scores.");
      }
    }
    return tokens;
  }

  void ReadTag(const Tokens& tokens, Row& row) const {
    std::string_view tag = tokens.token();
    if (tokens.number() == 1 && label_.required() && ParseNumber(tag)) {
      tokens.Reject(", which touches the '|' and so is a tag; put a space after a label");
    }
    if (tag.starts_with('\'')) tag.remove_prefix(1);
    tag_.Set(row, tag, tokens.number());
  }

  void ReadSlots(std::string_view line, Tokens tokens, Row& row) const override {
    RequireText(line);
    int32_t count = tokens.number();
    for (size_t bar = line.find('|'); bar < line.size();) {
      const size_t next = bar + 1 + cpu::FindAnyOf<'|'>(line.substr(bar + 1));
      count = ReadNamespace(line.substr(bar, next - bar), count, row);
      bar = next;
    }
  }

  FixedColumn label_;
  FixedColumn weight_;
  FixedColumn tag_;
  const FileOptions* options_;
  mutable std::atomic<bool> has_noted_initial_ = false;
};

// Vowpal Wabbit neither learns from a line with no label nor counts its loss.
class LabelledLines final : public ForwardingReader {
 public:
  LabelledLines(std::unique_ptr<RecordReader> lines, const FileOptions& options)
      : ForwardingReader(std::move(lines)), options_(&options) {}

  std::optional<std::string_view> Take() override {
    while (const std::optional<std::string_view> line = ForwardingReader::Take()) {
      if (!IsUnlabelled(*line)) {
        has_example_ = true;
        return line;
      }
      if (skipped_++ == 0) first_skipped_ = number();
    }
    if (skipped_ > 0 && ended()) {
      Require(has_example_, name(), ":", first_skipped_,
              ": the label is missing, and no other line has one");
      options_->Note(StrCat(name(), ": left out ", skipped_, skipped_ == 1 ? " line" : " lines",
                            " with no label, from line ", first_skipped_, " on."));
      skipped_ = 0;
    }
    return std::nullopt;
  }

 private:
  const FileOptions* options_;
  bool has_example_ = false;
  int64_t skipped_ = 0;
  int64_t first_skipped_ = 0;
};

std::unique_ptr<RecordReader> OpenVowpalWabbit(const FileRequest& request) {
  std::unique_ptr<RecordReader> lines =
      OpenLines(request, std::make_shared<VowpalWabbitParser>(request));
  if (!FixedColumn(request, kLabelColumn).required()) return lines;
  return std::make_unique<LabelledLines>(std::move(lines), request.options);
}

// Any line may have an importance or a tag, however far into the file.
void DescribeVowpalWabbit(const FileRequest& /*request*/,
                          const std::vector<std::string>& /*expected*/, proto::DataSchema& schema) {
  AddFixedColumn(kLabelColumn, proto::DataSchema::Column::LABEL, schema);
  AddFixedColumn(kWeightColumn, proto::DataSchema::Column::WEIGHT, schema);
  AddFixedColumn(kTagColumn, proto::DataSchema::Column::IGNORE, schema);
}

HEDGEROW_REGISTER_FORMAT(kVowpalWabbit, {.family = DataFormat::Family::kOpenSlots,
                                         .has_lines = HasSlotLines<kVowpalWabbit>,
                                         .open = OpenVowpalWabbit,
                                         .line_parser = MakeParser<VowpalWabbitParser>,
                                         .describe = DescribeVowpalWabbit,
                                         .has_values = true});

}  // namespace
}  // namespace hedgerow
