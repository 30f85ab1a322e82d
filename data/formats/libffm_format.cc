// label field:index:value ...
#include "data/formats/slot_parser.h"
#include "data/formats/slot_recognition.h"

namespace hedgerow {
namespace {

class LibFfmParser final : public HeadFirstParser {
 public:
  explicit LibFfmParser(const ReadRequest& request)
      : HeadFirstParser(request, {kLabelColumn}), label_(request, kLabelColumn) {}

 private:
  Tokens ReadHead(std::string_view line, Row& row) const override {
    Tokens tokens(line.substr(0, line.find('#')));
    if (!ColonPair(tokens.token()).has_colon) {
      RequireOneLabel(tokens);
      label_.Set(row, tokens.token(), 1);
      tokens.Advance();
    }
    return tokens;
  }

  void ReadSlots(std::string_view /*line*/, Tokens tokens, Row& row) const override {
    for (; !tokens.done(); tokens.Advance()) {
      const ColonPair field(tokens.token());
      const ColonPair feature(field.right);
      if (!feature.has_colon || !IsDigits(field.left)) {
        tokens.Reject(" and not libffm's field:index:value");
      }
      tokens.RequireId(feature.left, "index");
      const float value = tokens.Value(feature.right, "value");
      Cell& cell = tokens.ListIn(row, field.left);
      if (value != 0) cell.Add(feature.left, value);
    }
  }

  FixedColumn label_;
};

std::unique_ptr<RecordReader> OpenLibFfm(const FileRequest& request) {
  return OpenLines(request, std::make_shared<LibFfmParser>(request), '#');
}

void DescribeLibFfm(const FileRequest& /*request*/, const std::vector<std::string>& /*expected*/,
                    proto::DataSchema& schema) {
  AddFixedColumn(kLabelColumn, proto::DataSchema::Column::LABEL, schema);
}

HEDGEROW_REGISTER_FORMAT(kLibFfm, {.family = DataFormat::Family::kOpenSlots,
                                   .has_lines = HasSlotLines<kLibFfm>,
                                   .open = OpenLibFfm,
                                   .line_parser = MakeParser<LibFfmParser>,
                                   .describe = DescribeLibFfm,
                                   .has_ids = true,
                                   .has_values = true});

}  // namespace
}  // namespace hedgerow
