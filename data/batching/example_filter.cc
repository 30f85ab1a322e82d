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
  const auto found = tag.parser == PackedParser().get()
                         ? PackedHead(record, options_->max_bad_lines > 0)
                         : HeadOf(record, *tag.parser);
  if (const auto* complaint = std::get_if<std::string_view>(&found)) {
    SkipBadLine(tag, *complaint);
    return std::nullopt;
  }
  const auto& head = std::get<Features::Head>(found);
  if (head.weight > 0) return head;
  ++weightless_;
  return std::nullopt;
}

std::variant<Features::Head, std::string_view> ExampleFilter::HeadOf(std::string_view record,
                                                                     const RecordParser& parser) {
  record = padded_.Hold(record);
  try {
    if (options_->max_bad_lines > 0) {
      builder_.Begin(1, batch_);
      parser.Parse(record, builder_);
    } else {
      parser.SplitHead(record, builder_.ClearRow());
    }
    return features_->ReadHead(builder_.row());
  } catch (const InputError& error) {
    return complaint_.assign(error.what());
  }
}

void ExampleFilter::SkipBadLine(const RecordTag& tag, std::string_view fault) {
  constexpr size_t kShown = 5;
  const auto complaint = [&] { return StrCat(tag.Place(), ": ", fault); };
  if (options_->max_bad_lines == 0) Refuse(complaint());
  if (bad_lines_ == options_->max_bad_lines) {
    Refuse(complaint(), "; that is bad line ", bad_lines_ + 1, ", and --max_bad_lines is ",
           options_->max_bad_lines, ". The first:", FirstComplaints());
  }
  ++bad_lines_;
  if (complaints_.size() < kShown) complaints_.push_back(complaint());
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
