#include <gflags/gflags.h>

#include <utility>

#include "data/cells.h"
#include "framework/base/text.h"
#include "jobs/scoring/scorer.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/scoring.h"
#include "tools/cli/setup.h"

DEFINE_string(ids, "", "COLS: Columns of the data to print before each example's numbers.");
DEFINE_bool(raw_ids, false, "Put no ' before a cell of --ids that a spreadsheet would run.");

namespace hedgerow::cli {
namespace {

bool LooksLikeFormula(std::string_view cell) {
  cell = Trim(cell);
  return cell.size() > 1 && cell.substr(0, 1).find_first_of("=+-@") == 0 && !ParseWideNumber(cell);
}

// Tab-separated lines: an example's carried cells, and then its row of each variable.
class alignas(64) RunOfLines {
 public:
  void Make(const Batch& batch, std::span<const LoDTensor* const> values, int64_t begin,
            int64_t end) {
    lines_.clear();
    has_text_.resize(batch.carried.columns());
    for (int64_t example = begin; example < end; ++example) {
      for (size_t column = 0; column < batch.carried.columns(); ++column) {
        const std::string_view cell = batch.carried.at(example, column);
        if (!cell.empty()) has_text_[column] = true;
        AddText(cell);
      }
      for (const LoDTensor* value : values) AddRow(*value, example);
      lines_.back() = '\n';
    }
  }

  const std::string& text() const { return lines_; }
  // These two cover all calls of Make. The first cell that was marked as no formula, or nothing.
  const std::string& first_marked() const { return first_marked_; }
  bool HasText(size_t column) const { return column < has_text_.size() && has_text_[column]; }

 private:
  void AddText(std::string_view cell) {
    const bool is_marked = !FLAGS_raw_ids && LooksLikeFormula(cell);
    if (is_marked && first_marked_.empty()) first_marked_ = cell;
    const char* mark = is_marked ? "'" : "";
    if (cell.find_first_of("\t\r\n\"") == std::string_view::npos) {
      lines_.append(mark).append(cell);
    } else {
      lines_ += StrCat("\"", mark, Join(Split(cell, '"'), "\"\""), "\"");
    }
    lines_ += '\t';
  }

  void AddRow(const LoDTensor& value, int64_t example) {
    const int64_t width = value.size() / value.shape()[0];
    switch (value.dtype()) {
      case DataType::kFp32:
        return AddNumbers(value.data() + example * width, width);
      case DataType::kInt64:
        return AddNumbers(value.data<int64_t>() + example * width, width);
      case DataType::kInt32:
        return AddNumbers(value.data<int32_t>() + example * width, width);
    }
  }

  template <typename Number>
  void AddNumbers(const Number* numbers, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      AppendTo(lines_, numbers[i]);
      lines_ += '\t';
    }
  }

  std::string lines_;
  std::vector<bool> has_text_;
  std::string first_marked_;
};

// Prints a batch's lines in order, once all threads have made them.
class LineWriter {
 public:
  void Write(const Batch& batch, std::span<const LoDTensor* const> values) {
    constexpr int64_t kLinesPerTask = 128;
    const auto tasks = static_cast<size_t>((batch.examples + kLinesPerTask - 1) / kLinesPerTask);
    if (tasks > parts_.size()) parts_.resize(tasks);
    cpu::ParallelBlocks(batch.examples, kLinesPerTask, [&](int64_t begin, int64_t end) {
      parts_[begin / kLinesPerTask].Make(batch, values, begin, end);
    });
    for (const RunOfLines& part : std::span(parts_).first(tasks)) {
      if (!part.first_marked().empty() && !std::exchange(warned_, true)) {
        Note(StrCat("Warning: cells such as ", Quoted{part.first_marked()},
                    " get a ' in front, so that a spreadsheet does not run them; --raw_ids leaves "
                    "them as they are."));
      }
      Print(part.text());
    }
    Flush();
  }

  // Whether that carried column has had a cell that is not empty.
  bool HasText(size_t column) const {
    return std::ranges::any_of(parts_,
                               [&](const RunOfLines& part) { return part.HasText(column); });
  }

 private:
  std::vector<RunOfLines> parts_;
  bool warned_ = false;
};

void Predict(const Operands& operands) {
  Scoring scoring(operands[0]);
  const std::vector<std::string>& ids = scoring.data.carried = SplitNames(FLAGS_ids);
  scoring.options.fetches = SplitNames(FLAGS_fetch);
  const Scorer scorer(scoring.program, scoring.data.schema, scoring.options);
  scorer.IgnoreUnusedColumns(scoring.data.schema);
  LineWriter writer;
  scorer.Score(*scoring.Load(scorer.plan()), scoring.data,
               [&](const Batch& batch, std::span<const LoDTensor* const> values) {
                 writer.Write(batch, values);
               });
  // A format that does not list its columns cannot refuse a misspelt one.
  for (size_t column = 0; column < ids.size(); ++column) {
    if (writer.HasText(column)) continue;
    Note(StrCat("Warning: no example has a value for ", Quoted{ids[column]}, " of --ids."));
  }
}

HEDGEROW_COMMAND(Group::kComputing, "predict", {"MODEL"},
                 "Print a model's prediction for each example, in order.",
                 "predict fm.model --data=test.tsv", {"data"},
                 Computing(ReadingFiles({"ids", "raw_ids", "fetch", "batch_size", "cache",
                                         "rank_timeout"})),
                 &Predict);

}  // namespace
}  // namespace hedgerow::cli
