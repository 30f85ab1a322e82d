#include "data/schema/label_counts.h"

#include <algorithm>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/features/spelling.h"
#include "data/schema/column_names.h"
#include "data/schema/column_traits.h"
#include "framework/base/text.h"

namespace hedgerow {
namespace {

// A sample never has more.
constexpr size_t kMostLabelWords = kSampleRows;

// The same text for all words that are the SameLabel.
std::string CommonSpelling(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  const std::optional<double> number = ParseWideNumber(text);
  return number ? StrCat(*number + 0.0) : LowerCase(text);
}

}  // namespace

LabelCounts::LabelCounts(const SchemaRequest& request, const proto::DataSchema& schema,
                         const Sample& sample, std::string source)
    : request_(&request),
      schema_(&schema),
      source_(std::move(source)),
      whole_(sample.whole),
      decimal_(request.options.decimal.value_or(LikelyDecimal(sample.Of(source_)))) {
  for (const std::string& text : sample.Of(source_).texts) Add(text);
}

bool LabelCounts::Add(std::string_view text) {
  const std::optional<std::string> plain = PlainNumberText(text, decimal_);
  if (text.contains(',') && plain && ParseWideNumber(*plain)) text = *plain;
  std::string room;
  std::string word(Spelling(text, room).value_or(text));
  const std::string spelling = CommonSpelling(word);
  const bool is_new = !spellings_.contains(spelling);
  if (is_new && words_.size() == kMostLabelWords) {
    overflowed_ = true;
    return false;
  }
  if (is_new) {
    spellings_.emplace(spelling, words_.size());
    words_.push_back({std::move(word), 0});
  }
  const size_t index = spellings_.at(spelling);
  ++words_[index].count;
  ++total_;
  changes_ += index != last_ ? 1 : 0;
  last_ = index;
  return is_new;
}

void LabelCounts::ReadUntil(FunctionRef<bool()> enough) {
  const auto is_stream = [](const DataFile& file) { return !file.size; };
  if (whole_ || total_ == 0 || enough() || std::ranges::any_of(request_->files, is_stream)) return;
  // The files start with the sample, which is counted already.
  int64_t to_skip = total_;
  ColumnIndex sources;
  const int label = sources.Add(source_, false);
  bool done = false;
  for (const DataFile& file : request_->files) {
    ScanColumns(*request_, file, *schema_, sources, Access::kRead, true,
                [&](const Row& row, int64_t) {
                  ForEachText(row[label], [&](std::string_view text) {
                    if (--to_skip < 0 && Add(text) && enough()) done = true;
                  });
                  return !done && !overflowed_;
                });
    if (done || overflowed_) return;
  }
  whole_ = true;
}

std::vector<std::string> LabelCounts::SortedTexts() const {
  std::vector<std::string> texts;
  texts.reserve(words_.size());
  for (const Word& word : words_) texts.push_back(word.text);
  std::ranges::sort(texts, NaturalLess);
  return texts;
}

int64_t LabelCounts::CountIf(FunctionRef<bool(const std::string& text)> such) const {
  int64_t count = 0;
  for (const Word& word : words_) count += such(word.text) ? word.count : 0;
  return count;
}

}  // namespace hedgerow
