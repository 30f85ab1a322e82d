#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/delimited_parser.h"
#include "data/record_chunk.h"

namespace hedgerow::serve {

// Hands single lines to the parser that a file of them would get. It takes none for a header, a
// title or a comment, and how it reads one never depends on another.
class LineParser {
 public:
  // All three must outlive this. Of the options it reads the separator.
  LineParser(const proto::DataSchema& schema, const Features& features, const FileOptions& options);

  // Adds the line's example to the batch, or refuses it.
  void Parse(std::string_view line, BatchBuilder& builder);

 private:
  // The layouts of delimited text with one separator.
  struct Dialect {
    char separator;
    std::shared_ptr<const DelimitedParser> usual;
    // Null if the usual layout has no label to leave out.
    std::shared_ptr<const DelimitedParser> unlabelled;
  };

  void AddDialects(const FileRequest& request);
  const RecordParser& ChooseDelimited(std::string_view& line) const;

  const Features* features_;
  // These two are empty or null where the format has no such lines.
  std::vector<Dialect> dialects_;
  std::shared_ptr<const RecordParser> json_;
  // Of a format of slots.
  std::shared_ptr<const RecordParser> slots_;
  RecordChunk padded_;
};

}  // namespace hedgerow::serve
