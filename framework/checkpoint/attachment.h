#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "framework/checkpoint/file_format.h"

namespace hedgerow {
namespace proto {
class DataSchema;
}  // namespace proto

// Bytes that a model keeps beside its weights, and that training does not change: the side table
// of one of its schema's joins. A delta leaves out those that its parent has.
class Attachment {
 public:
  explicit Attachment(std::string bytes)
      : bytes_(std::move(bytes)), checksum_(checkpoint::Checksum(bytes_)) {}

  const std::string& bytes() const { return bytes_; }
  uint64_t checksum() const { return checksum_; }

 private:
  std::string bytes_;
  uint64_t checksum_;
};

// One for each join of a schema, in its order.
using Attachments = std::vector<std::shared_ptr<const Attachment>>;

// May replace any attachment of a model with that schema. It skips those that are null.
using AttachmentEdit = std::function<void(const proto::DataSchema&, Attachments&)>;

}  // namespace hedgerow
