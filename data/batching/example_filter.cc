#include "data/batching/example_filter.h"

#include "data/cache/packed_record.h"
#include "framework/base/error.h"

namespace hedgerow {

ExampleFilter::ExampleFilter(const Features& features, const FileOptions& options)
    : features_(&features),
      options_(&options),
      active_(features.needs_heads() || options.max_bad_lines > 0),
      builder_(features) {}

std::optional<Features::Head> ExampleFilter::CheckRecord(std::string_view record,
                                                         const RecordTag& tag) {
  try {
    const Features::Head head = HeadOf(record, *tag.parser);
    if (head.weight > 0) return head;
    ++weightless_;
  } catch (const InputError& error) {
    SkipBadLine(StrCat(tag.Place(), ": ", error.what()));
  }
  return std::nullopt;
}

Features::Head ExampleFilter::HeadOf(std::string_view record, const RecordParser& parser) {
  const bool whole = options_->max_bad_lines > 0;
  if (&parser == PackedParser().get()) return PackedHead(record, whole);
  record = padded_.Hold(record);
  if (whole) {
    builder_.Begin(1, batch_);
    parser.Parse(record, builder_);
  } else {
    parser.SplitHead(record, builder_.ClearRow());
  }
  return features_->ReadHead(builder_.row());
}

void ExampleFilter::SkipBadLine(const std::string& complaint) {
  constexpr size_t kShown = 5;
  Require(options_->max_bad_lines > 0, complaint);
  if (bad_lines_ == options_->max_bad_lines) {
    Refuse(complaint, "; that is bad line ", bad_lines_ + 1, ", and --max_bad_lines is ",
           options_->max_bad_lines, ". The first:", FirstComplaints());
  }
  ++bad_lines_;
  if (complaints_.size() < kShown) complaints_.push_back(complaint);
}

std::string ExampleFilter::FirstComplaints() const { return "\n  " + Join(complaints_, "\n  "); }

void ExampleFilter::Report() {
  if (complaints_.empty()) return;
  options_->Note(StrCat("Skipped ", bad_lines_, bad_lines_ == 1 ? " bad line" : " bad lines",
                        bad_lines_ > std::ssize(complaints_) ? ". The first:" : ":",
                        FirstComplaints()));
  complaints_.clear();
}

}  // namespace hedgerow
