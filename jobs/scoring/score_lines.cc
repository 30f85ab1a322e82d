#include "jobs/scoring/score_lines.h"

#include "data/cells.h"
#include "framework/base/text.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

bool LooksLikeFormula(std::string_view cell) {
  cell = Trim(cell);
  return cell.size() > 1 && cell.substr(0, 1).find_first_of("=+-@") == 0 && !ParseWideNumber(cell);
}

template <typename Number>
void AddNumbers(const LoDTensor& value, int64_t example, std::string& line) {
  const int64_t width = value.size() / value.shape()[0];
  for (const Number number : std::span(value.data<Number>() + example * width, width)) {
    AppendTo(line, number);
    line += '\t';
  }
}

void AddRow(const LoDTensor& value, int64_t example, std::string& line) {
  switch (value.dtype()) {
    case DataType::kFp32:
      return AddNumbers<float>(value, example, line);
    case DataType::kInt64:
      return AddNumbers<int64_t>(value, example, line);
    case DataType::kInt32:
      return AddNumbers<int32_t>(value, example, line);
  }
}

}  // namespace

void ScoreLines::AddCell(std::string_view cell, Part& part) const {
  const bool is_marked = marks_formulas_ && LooksLikeFormula(cell);
  if (is_marked && part.first_marked.empty()) part.first_marked = cell;
  const char* mark = is_marked ? "'" : "";
  if (cell.find_first_of("\t\r\n\"") == std::string_view::npos) {
    part.lines.append(mark).append(cell);
  } else {
    part.lines += StrCat("\"", mark, Join(Split(cell, '"'), "\"\""), "\"");
  }
  part.lines += '\t';
}

std::string ScoreLines::Format(const Batch& batch, std::span<const LoDTensor* const> values) {
  constexpr int64_t kLinesPerTask = 128;
  const auto tasks = static_cast<size_t>((batch.examples + kLinesPerTask - 1) / kLinesPerTask);
  if (tasks > parts_.size()) parts_.resize(tasks);
  cpu::ParallelBlocks(batch.examples, kLinesPerTask, [&](int64_t begin, int64_t end) {
    Part& part = parts_[begin / kLinesPerTask];
    part.lines.clear();
    for (int64_t example = begin; example < end; ++example) {
      for (size_t column = 0; column < batch.carried.columns(); ++column) {
        AddCell(batch.carried.at(example, column), part);
      }
      for (const LoDTensor* value : values) AddRow(*value, example, part.lines);
      part.lines.back() = '\n';
    }
  });
  std::string text;
  for (const Part& part : std::span(parts_).first(tasks)) {
    if (first_marked_.empty()) first_marked_ = part.first_marked;
    text += part.lines;
  }
  return text;
}

}  // namespace hedgerow
