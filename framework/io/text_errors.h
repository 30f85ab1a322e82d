#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <string>
#include <string_view>
#include <vector>

namespace hedgerow {

// Keeps the first error of protobuf's text parser, reworded with the nearest known name.
class TextErrors : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, google::protobuf::io::ColumnNumber column,
                const std::string& message) override;

  // Both count from 1.
  int line() const { return line_; }
  int column() const { return column_; }
  const std::string& message() const { return message_; }

 private:
  int line_ = 0;
  int column_ = 0;
  std::string message_;
};

// Refuses wrong text with its file, line and column.
void ParseText(std::string_view text, const std::string& file, google::protobuf::Message& message,
               google::protobuf::TextFormat::ParseInfoTree& locations);

std::vector<std::string> FieldNames(const google::protobuf::Descriptor& message);

}  // namespace hedgerow
