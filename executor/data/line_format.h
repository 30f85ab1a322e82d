#pragma once

#include <cstdint>
#include <string_view>

#include "executor/data/batch.h"
#include "executor/data/line_chunk.h"

namespace hedgerow {

// A text format with one example on a line. Reading has a serial stage, which picks the examples
// out of the lines and should do little else, and a parallel one, which parses them.
class LineFormat {
 public:
  static constexpr int32_t kNoExample = -1;

  virtual ~LineFormat() = default;

  // These two see all files and lines in order. Screen gives kNoExample or the line's layout:
  // whatever Parse must know from earlier lines.
  virtual void BeginFile() = 0;
  virtual int32_t Screen(std::string_view line) = 0;

  // Fills the batch, or refuses the first bad line, naming its file and number. It is called from
  // several threads at once, and beside the other two.
  virtual void Parse(const LineChunk& chunk, Batch& batch) const = 0;
};

}  // namespace hedgerow
