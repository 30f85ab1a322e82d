// For each slot, a count and then that many values.
#include <algorithm>
#include <map>

#include "data/cells.h"
#include "data/features/schema_check.h"
#include "data/formats/slot_parser.h"
#include "data/formats/slot_recognition.h"
#include "data/formats/tokens.h"

namespace hedgerow {
namespace {

// What one slot holds at the start of a file.
struct SlotSurvey {
  bool has_several = false;
  bool only_truths = true;
  bool has_false = false;
  bool has_true = false;

  void Add(const SlotOutline& slot) {
    const std::optional<bool> truth = ParseTruth(slot.last_value);
    has_several = has_several || slot.count > 1;
    if (slot.count != 1 || !truth) {
      only_truths = false;
    } else {
      (*truth ? has_true : has_false) = true;
    }
  }
};

// Goes by the lines with the commonest number of slots, as the others are bad.
std::vector<SlotSurvey> SurveySlots(const FileRequest& request) {
  struct Layout {
    int64_t lines = 0;
    std::vector<SlotSurvey> slots;
  };
  std::map<size_t, Layout> layouts;
  const Layout* commonest = nullptr;
  PeekLines(request, 0, [&](std::string_view line) {
    const std::vector<SlotOutline> slots = OutlineSlots(line);
    if (slots.empty()) return;
    Layout& layout = layouts[slots.size()];
    layout.slots.resize(slots.size());
    for (size_t slot = 0; slot < slots.size(); ++slot) layout.slots[slot].Add(slots[slot]);
    ++layout.lines;
    if (commonest == nullptr || layout.lines > commonest->lines) commonest = &layout;
  });
  return commonest == nullptr ? std::vector<SlotSurvey>() : commonest->slots;
}

// The one slot that always holds one 0 or 1. Of several, the one that holds both: a count of shows
// is always 1, and an unused slot always 0.
std::optional<size_t> GuessLabelSlot(const std::vector<SlotSurvey>& slots) {
  std::vector<size_t> found;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].only_truths) found.push_back(slot);
  }
  if (found.size() > 1) {
    std::erase_if(found,
                  [&](size_t slot) { return !slots[slot].has_false || !slots[slot].has_true; });
  }
  if (found.size() != 1) return std::nullopt;
  return found.front();
}

bool ReadsOneNumber(const proto::DataSchema::Column& column) {
  switch (column.role()) {
    case proto::DataSchema::Column::NUMBER:
      return column.width() == 1;
    case proto::DataSchema::Column::ID:
    case proto::DataSchema::Column::TEXT:
      return column.has_quantiles() || !column.boundaries().empty();
    default:
      return true;
  }
}

class MultiSlotParser final : public RecordParser {
 public:
  explicit MultiSlotParser(const ReadRequest& request) {
    for (std::string& name : FileColumnsOf(request.schema))
      slots_.push_back({.name = std::move(name)});
    for (Slot& slot : slots_) TakeRoles(request, slot);
  }

  // While a file is sampled no schema gives the roles, so a slot that never has several values is
  // taken for a number.
  void LearnFrom(const std::vector<SlotSurvey>& survey) {
    for (size_t slot = 0; slot < std::min(survey.size(), slots_.size()); ++slot) {
      slots_[slot].keeps_zero = !survey[slot].has_several;
    }
  }

  void Split(std::string_view record, Row& row) const override {
    const size_t found = ReadSlots(record, /*labelled=*/true, row);
    if (found == slots_.size()) return;
    Require(found + optional_labels_ == slots_.size(), "the line has ", found,
            found == 1 ? " slot" : " slots", " and not ", slots_.size());
    row.Clear();
    ReadSlots(record, /*labelled=*/false, row);
  }

 private:
  struct Slot {
    std::string name;
    // `1 0` is the number 0, and not an empty slot.
    bool keeps_zero = false;
    bool is_optional_label = false;
  };

  void TakeRoles(const ReadRequest& request, Slot& slot) {
    const int source = request.sources.Find(slot.name);
    const bool required =
        IsSampling(request) || (source != ColumnIndex::kNone && request.sources.required(source));
    for (const proto::DataSchema::Column& column : request.schema.column()) {
      if (!EqualIgnoringCase(SourceOf(column), slot.name)) continue;
      if (ReadsOneNumber(column)) slot.keeps_zero = true;
      if (column.role() == proto::DataSchema::Column::LABEL) slot.is_optional_label = !required;
    }
    if (slot.is_optional_label) ++optional_labels_;
  }

  // Gives the number of slots that the line has, and refuses too many.
  size_t ReadSlots(std::string_view line, bool labelled, Row& row) const {
    Tokens tokens(line);
    size_t found = 0;
    for (const Slot& slot : slots_) {
      if (tokens.done()) break;
      if (slot.is_optional_label && !labelled) continue;
      ReadSlot(slot, tokens, row);
      ++found;
    }
    if (!tokens.done()) tokens.Reject(", after the last of the ", slots_.size(), " slots");
    return found;
  }

  static void ReadSlot(const Slot& slot, Tokens& tokens, Row& row) {
    const Tokens start = tokens;
    const std::optional<uint32_t> count = ParseSlotCount(tokens.token());
    if (!count) tokens.Reject(" and not the count of the values in slot ", Quoted{slot.name});
    tokens.Advance();
    Cell& cell = tokens.ListIn(row, slot.name);
    for (uint32_t value = 0; value < *count; ++value, tokens.Advance()) {
      if (tokens.done()) {
        start.Reject(", the count of slot ", Quoted{slot.name}, ", but the line ends after ", value,
                     " of its values");
      }
      if (*count > 1 || slot.keeps_zero || tokens.token() != "0") cell.Add(tokens.token());
    }
  }

  std::vector<Slot> slots_;
  size_t optional_labels_ = 0;
};

std::unique_ptr<RecordReader> OpenMultiSlot(const FileRequest& request) {
  const auto parser = std::make_shared<MultiSlotParser>(request);
  if (IsSampling(request)) parser->LearnFrom(SurveySlots(request));
  return OpenLines(request, parser);
}

void DescribeMultiSlot(const FileRequest& request, const std::vector<std::string>& /*expected*/,
                       proto::DataSchema& schema) {
  const std::vector<SlotSurvey> slots = SurveySlots(request);
  Require(!slots.empty(), request.file.path, " holds no examples in the MultiSlot format, which ",
          "gives each slot as a count and that many values");
  for (size_t slot = 1; slot <= slots.size(); ++slot) schema.add_file_column(StrCat(slot));
  if (const std::optional<size_t> label = GuessLabelSlot(slots)) {
    AddFixedColumn(StrCat(*label + 1), proto::DataSchema::Column::LABEL, schema);
  }
}

HEDGEROW_REGISTER_FORMAT(kMultiSlot, {.family = DataFormat::Family::kFixedSlots,
                                      .has_lines = HasSlotLines<kMultiSlot>,
                                      .open = OpenMultiSlot,
                                      .line_parser = MakeParser<MultiSlotParser>,
                                      .describe = DescribeMultiSlot,
                                      .has_ids = true});

}  // namespace
}  // namespace hedgerow
