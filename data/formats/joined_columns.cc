#include "data/formats/joined_columns.h"

#include "data/features/joiner.h"
#include "data/formats/wrapped_parsers.h"

namespace hedgerow {
namespace {

class JoiningParser final : public RecordParser {
 public:
  JoiningParser(std::shared_ptr<const Joiner> joiner, std::shared_ptr<const RecordParser> inner)
      : joiner_(std::move(joiner)), inner_(std::move(inner)) {}

  void Split(std::string_view record, Row& row) const override {
    inner_->Split(record, row);
    joiner_->Fill(row);
  }
  void SplitHead(std::string_view record, Row& row) const override {
    joiner_->fills_head() ? Split(record, row) : inner_->SplitHead(record, row);
  }
  void Parse(std::string_view record, BatchBuilder& builder) const override {
    joiner_->Parse(*inner_, record, builder);
  }

 private:
  std::shared_ptr<const Joiner> joiner_;
  std::shared_ptr<const RecordParser> inner_;
};

}  // namespace

std::unique_ptr<RecordReader> OpenWithJoins(
    const ReadRequest& request,
    FunctionRef<std::unique_ptr<RecordReader>(const ReadRequest&)> open) {
  if (!request.options.joins) return open(request);
  const auto joiner = std::make_shared<Joiner>(request.options, request.sources, request.features);
  if (joiner->empty()) return open(request);
  return std::make_unique<WrappedParsers<JoiningParser, Joiner>>(
      joiner, open({request.schema, joiner->sources(), request.options, request.access,
                    request.features, request.training}));
}

}  // namespace hedgerow
