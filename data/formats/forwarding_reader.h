#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "data/source.h"

namespace hedgerow {

// The base of a reader that changes a little of another. It passes every call on, but for TakeRun,
// so that Take sees each record.
class ForwardingReader : public RecordReader {
 public:
  explicit ForwardingReader(std::unique_ptr<RecordReader> inner) : inner_(std::move(inner)) {}

  std::optional<std::string_view> Take() override { return inner_->Take(); }
  const std::shared_ptr<const RecordParser>& parser() const override { return inner_->parser(); }
  bool ended() const final { return inner_->ended(); }
  bool WaitReadable(int milliseconds) final { return inner_->WaitReadable(milliseconds); }
  void Refill() final { inner_->Refill(); }
  const std::string& name() const final { return inner_->name(); }
  int64_t number() const final { return inner_->number(); }
  int64_t position() const final { return inner_->position(); }

 private:
  std::unique_ptr<RecordReader> inner_;
};

}  // namespace hedgerow
