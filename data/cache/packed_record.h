#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "data/features/batch_builder.h"

// Packs a record of any format for the cache. The result holds its features or, for a bad record,
// the error. So later stages treat it just as they would the original.
namespace hedgerow {

class RecordPacker {
 public:
  // The features must outlive this object.
  explicit RecordPacker(const Features& features) : features_(&features), builder_(features) {}

  // The result lasts until the next call.
  std::string_view Pack(std::string_view record, const RecordParser& parser);

 private:
  void PackBad(std::string_view record, const RecordParser& parser, std::string_view complaint);

  const Features* features_;
  BatchBuilder builder_;
  Batch batch_;
  int64_t room_ = 0;
  std::string packed_;
};

// The one parser of packed records. They have no cells, so it cannot Split.
const std::shared_ptr<const RecordParser>& PackedParser();

// The head or else the complaint against it. With `whole`, that against any part of the record.
std::variant<Features::Head, std::string_view> PackedHead(std::string_view record, bool whole);

}  // namespace hedgerow
