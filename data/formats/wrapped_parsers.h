#pragma once

#include <memory>
#include <utility>

#include "data/formats/forwarding_reader.h"

namespace hedgerow {

// A base, so that what it holds outlives the reader that refers to it.
template <typename Shared>
struct SharedOwner {
  std::shared_ptr<const Shared> shared;
};

// A reader whose rows gain cells. It puts a Parser around each parser of another reader, and makes
// that from `shared` and the parser inside.
template <typename Parser, typename Shared>
class WrappedParsers final : private SharedOwner<Shared>, public ForwardingReader {
 public:
  WrappedParsers(std::shared_ptr<const Shared> with, std::unique_ptr<RecordReader> inner)
      : SharedOwner<Shared>{std::move(with)}, ForwardingReader(std::move(inner)) {}

  std::optional<std::string_view> Take() override {
    const std::optional<std::string_view> record = ForwardingReader::Take();
    if (record && wrapped_ != ForwardingReader::parser().get()) {
      wrapped_ = ForwardingReader::parser().get();
      parser_ = std::make_shared<Parser>(this->shared, ForwardingReader::parser());
    }
    return record;
  }
  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }

 private:
  const RecordParser* wrapped_ = nullptr;
  std::shared_ptr<const RecordParser> parser_;
};

}  // namespace hedgerow
