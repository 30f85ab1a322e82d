// Paddle's `slot:feasign ...` and `feasign:slot ...`.
#include "executor/data/cells.h"
#include "executor/data/formats/slot_formats.h"
#include "executor/data/formats/slot_parser.h"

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

}  // namespace

std::unique_ptr<RecordReader> OpenSlotFeasign(const FileRequest& request) {
  return OpenLines(request, std::make_shared<SlotFeasignParser>());
}

std::unique_ptr<RecordReader> OpenFeasignSlot(const FileRequest& request) {
  return OpenLines(request, std::make_shared<FeasignSlotParser>());
}

void DescribeFeasignSlot(const FileRequest& /*request*/,
                         const std::vector<std::string>& /*expected*/, proto::DataSchema& schema) {
  AddFixedColumn(kLabelSlot, proto::DataSchema::Column::LABEL, schema);
}

}  // namespace hedgerow
