#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/features/joiner.h"
#include "data/formats/delimited_parser.h"
#include "data/record_chunk.h"

namespace hedgerow {

// Parses single lines for a schema, as the server is sent them, with the parser that a file of them
// would get. It takes no line for a header, a title or a comment, and no line affects another.
class LineParser {
 public:
  // All three must outlive this object. Of the options it reads the separator and the joins.
  LineParser(const proto::DataSchema& schema, const Features& features, const FileOptions& options);

  // Adds the line's example to the batch, or refuses it.
  void Parse(std::string_view line, BatchBuilder& builder);

  // For rows that come in another form.
  const Joiner& joiner() const { return joiner_; }

 private:
  // The parsers of delimited text with one separator, for lines with and without their labels.
  struct Dialect {
    std::unique_ptr<const DelimitedParser> usual;
    std::unique_ptr<const DelimitedParser> unlabelled;
  };

  void AddDialects(const ReadRequest& request);
  const RecordParser& ChooseDelimited(std::string_view& line);

  const proto::DataSchema* schema_;
  const Features* features_;
  Joiner joiner_;
  // One dialect for each separator. These four are empty or null if the model reads no such lines.
  std::string separators_;
  std::vector<Dialect> dialects_;
  std::shared_ptr<const RecordParser> json_;
  std::shared_ptr<const RecordParser> slots_;
  // That of the training file or the options, if it is a bare one.
  std::string_view bare_separator_;
  std::string rewritten_;
  RecordChunk padded_;
};

}  // namespace hedgerow
