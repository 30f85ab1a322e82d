#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formats/format.h"

// What reading and describing delimited text share. That is CSV, TSV and Criteo logs.
namespace hedgerow {

// Above the header or the first example, this many lines that are not empty may be titles.
inline constexpr int kMostTitleLines = 20;

// Whether a line above a table starts as a comment or a Markdown fence does.
inline bool IsCommentLine(const std::string& line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

std::unique_ptr<RecordReader> OpenDelimited(const FileRequest& request);

// Whether a line with these cells may be a title above a table of that width, and not a damaged
// row.
bool MayBeTitle(const std::vector<std::string>& cells, size_t width);

}  // namespace hedgerow
