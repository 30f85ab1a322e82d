#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "framework/io/file_system.h"
#include "framework/io/json.h"
#include "framework/variable/variable.h"

// Variables as JSON: what `run` is fed and what it prints. docs/reference/data.md describes both.
namespace hedgerow {

class LineReader;

struct FeedTarget {
  std::string name;
  VarMeta declared;
  // Null for a known name that this run does not need: its value is accepted and ignored.
  Variable* variable = nullptr;
};

// Fills the targets' variables from one JSON object, which must give each of them once.
void ParseFeedLine(std::string_view line, std::span<const FeedTarget> targets);

// A file of such objects, one on a line. `-` is standard input.
class FeedReader {
 public:
  FeedReader(FileSystem& file_system, const std::string& path);
  ~FeedReader();

  // Parses the next line that is not blank, adding Where() to any error. False at the end.
  bool Next(std::span<const FeedTarget> targets);
  // "file:line" of the line last read.
  std::string Where() const;

 private:
  std::unique_ptr<LineReader> lines_;
};

// Adds a tensor as nested arrays or a number. Adds sparse rows and tables as {"keys": [...],
// "values": [[...]]}, with signed keys, which a table gives in rising order.
JsonObject& AddVariable(JsonObject& json, std::string_view name, const Variable& variable);

}  // namespace hedgerow
