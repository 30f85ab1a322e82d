// Paddle's `slot:feasign ...` and `feasign:slot ...`.
#include "data/cells.h"
#include "data/formats/slot_parser.h"
#include "data/formats/slot_recognition.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

class SlotFeasignParser final : public RecordParser {
 public:
  // A slot may hold fractions, so its values are left for its column to check.
  void Split(std::string_view record, Row& row) const override {
    RequireText(record);
    for (Tokens tokens(record); !tokens.done(); tokens.Advance()) {
      const ColonPair pair(tokens.token());
      if (pair.left.empty() || pair.right.empty()) tokens.Reject(" and not slot:feasign");
      tokens.ListIn(row, pair.left).Add(pair.right);
    }
  }
};

class FeasignSlotParser final : public RecordParser {
 public:
  void Split(std::string_view record, Row& row) const override {
    for (Tokens tokens(record); !tokens.done(); tokens.Advance()) {
      const ColonPair pair(tokens.token());
      if (pair.left.empty() || !IsDigits(pair.right)) tokens.Reject(" and not feasign:slot");
      if (pair.right != kLabelSlot) tokens.RequireId(pair.left, "feasign");
      tokens.ListIn(row, pair.right).Add(pair.left);
    }
  }
};

std::vector<std::string> FirstLinesOf(FileRequest request) {
  constexpr size_t kLines = 20;
  request.access = Access::kPeek;
  const std::unique_ptr<RecordReader> reader = OpenLines(request, nullptr);
  std::vector<std::string> lines;
  try {
    while (lines.size() < kLines) {
      const std::optional<std::string_view> line = ReadRecord(*reader);
      if (!line) break;
      lines.emplace_back(*line);
    }
  } catch (const InputError&) {
    // That line is refused or skipped when the examples are read.
    return lines;
  }
  return lines;
}

// Refuses a file in the other format, whose lines would parse but give unknown slots. Recognition
// may err on lines without labels, so most of the slots must be unknown too.
void RequireOwnOrder(const FileRequest& request, std::string_view own, std::string_view other) {
  if (IsSampling(request) || !request.file.size || !request.options.format.empty()) return;
  const std::vector<std::string> lines = FirstLinesOf(request);
  if (RecogniseSlots(lines) != other) return;
  int64_t known = 0;
  int64_t unknown = 0;
  for (const std::string& line : lines) {
    for (Tokens tokens(line); !tokens.done(); tokens.Advance()) {
      const ColonPair pair(tokens.token());
      const std::string_view slot = own == kSlotFeasign ? pair.left : pair.right;
      ++(request.sources.Find(slot) != ColumnIndex::kNone ? known : unknown);
    }
  }
  Require(known >= unknown, request.file.path, " has the format ", Quoted{other},
          ", but the model reads ", Quoted{own}, "; --format=", own, " overrules this");
}

std::unique_ptr<RecordReader> OpenSlotFeasign(const FileRequest& request) {
  RequireOwnOrder(request, kSlotFeasign, kFeasignSlot);
  return OpenLines(request, std::make_shared<SlotFeasignParser>());
}

std::unique_ptr<RecordReader> OpenFeasignSlot(const FileRequest& request) {
  RequireOwnOrder(request, kFeasignSlot, kSlotFeasign);
  return OpenLines(request, std::make_shared<FeasignSlotParser>());
}

void DescribeFeasignSlot(const FileRequest& /*request*/,
                         const std::vector<std::string>& /*expected*/, proto::DataSchema& schema) {
  AddFixedColumn(kLabelSlot, proto::DataSchema::Column::LABEL, schema);
}

// This format fixes no column: its label is found by name, as in a table.
HEDGEROW_REGISTER_FORMAT(kSlotFeasign, {.family = DataFormat::Family::kOpenSlots,
                                        .has_lines = HasSlotLines<kSlotFeasign>,
                                        .open = OpenSlotFeasign,
                                        .line_parser = MakeParser<SlotFeasignParser>,
                                        .has_ids = true});
HEDGEROW_REGISTER_FORMAT(kFeasignSlot, {.family = DataFormat::Family::kOpenSlots,
                                        .has_lines = HasSlotLines<kFeasignSlot>,
                                        .open = OpenFeasignSlot,
                                        .line_parser = MakeParser<FeasignSlotParser>,
                                        .describe = DescribeFeasignSlot,
                                        .has_ids = true});

}  // namespace
}  // namespace hedgerow
