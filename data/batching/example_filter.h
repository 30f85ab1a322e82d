#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "data/features/batch_builder.h"
#include "data/record_chunk.h"

namespace hedgerow {

// Finds the records to leave out before they are gathered, so that they do not shift the batches: a
// file with skipped lines gives the clean file's model. A record that is not packed is then parsed
// twice, so this does nothing unless some may be left out.
class ExampleFilter {
 public:
  // Both must outlive this object.
  ExampleFilter(const Features& features, const FileOptions& options);

  bool active() const { return active_; }

  // Gives nothing for a bad line that may be skipped, and for an example of weight 0.
  std::optional<Features::Head> Check(std::string_view record, const RecordTag& tag) {
    return active_ ? CheckRecord(record, tag) : Features::Head();
  }

  // Counts a bad line, or refuses it if no more may be skipped.
  void SkipBadLine(const RecordTag& tag, std::string_view fault);

  // Tells the user what was skipped since the last call.
  void Report();
  bool has_skipped_any() const { return bad_lines_ + weightless_ > 0; }

 private:
  std::optional<Features::Head> CheckRecord(std::string_view record, const RecordTag& tag);
  // As PackedHead. A complaint lasts until the next call.
  std::variant<Features::Head, std::string_view> HeadOf(std::string_view record,
                                                        const RecordParser& parser);
  std::string FirstComplaints() const;

  const Features* features_;
  const FileOptions* options_;
  bool active_;
  RecordChunk padded_;
  BatchBuilder builder_;
  Batch batch_;
  std::string complaint_;
  int64_t bad_lines_ = 0;
  int64_t weightless_ = 0;
  std::vector<std::string> complaints_;
};

}  // namespace hedgerow
