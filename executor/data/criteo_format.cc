#include "executor/data/criteo_format.h"

#include <algorithm>

#include "executor/data/cells.h"
#include "executor/data/criteo_parser.h"
#include "executor/data/line_reader.h"
#include "executor/data/schema.h"
#include "framework/error.h"
#include "framework/limits.h"
#include "kernels/cpu/unary.h"

namespace hedgerow {
namespace {

std::vector<std::string> ColumnNames(const proto::DataSchema& schema) {
  const auto same_kind = [](const auto& a, const auto& b) {
    return a.role() == b.role() && a.transform() == b.transform() && a.width() == b.width();
  };
  Require(std::ranges::equal(schema.column(), CriteoSchema().column(), same_kind),
          "the data schema does not have the columns of the criteo format");
  std::vector<std::string> names;
  for (const auto& column : schema.column()) names.push_back(column.name());
  return names;
}

// A line's layout is whether its file has labels.
class CriteoFormat final : public RecordFormat {
 public:
  CriteoFormat(const proto::DataSchema& schema, bool label_required)
      : meta_(MetaOf(schema)),
        parser_(ColumnNames(schema), label_required),
        label_required_(label_required) {}

  std::unique_ptr<RecordReader> Open(FileSystem& file_system, const std::string& path) override {
    labelled_ = label_required_ ? std::optional(true) : std::nullopt;
    return std::make_unique<LineReader>(file_system, path, limits::kDataLineBytes);
  }

  int32_t Screen(std::string_view line) override {
    const bool starts_with_digit = !line.empty() && line[0] >= '0' && line[0] <= '9';
    if (!starts_with_digit && (IsBlank(line) || IsHeader(line))) return kNoExample;
    if (!labelled_) labelled_ = CountCells(line) != criteo::kFeatures;
    return *labelled_ ? 1 : 0;
  }

  void Parse(const RecordChunk& chunk, Batch& batch) const override {
    ResizeBatch(meta_, std::ssize(chunk.records()), batch);
    CriteoParser::Row row = {batch.label.data(), batch.dense.data(), batch.sparse.data<uint64_t>()};
    const std::string_view text = chunk.text();
    int64_t unusual_byte = -1;
    for (const RecordChunk::Record& line : chunk.records()) {
      const std::string_view cells(text.data() + line.begin, line.size);
      if (unusual_byte < line.begin) {
        unusual_byte =
            line.begin + cpu::FindUnusualByte(cells.data(), std::ssize(text) - line.begin);
      }
      const bool plain = unusual_byte > line.begin + line.size;
      try {
        parser_.Parse(cells, {.labelled = line.tag.layout != 0, .plain = plain}, row);
      } catch (const InputError&) {
        RethrowWithContext(StrCat(*line.tag.file, ":", line.tag.number));
      }
      row = {row.label + 1, row.counts + criteo::kCounts, row.keys + criteo::kIds};
    }
    cpu::LogOfCount(batch.dense.data(), batch.dense.size(), batch.dense.data());
  }

 private:
  static int64_t CountCells(std::string_view line) { return std::ranges::count(line, '\t') + 1; }

  // Spreadsheets write an empty row as tabs. Without labels, though, that is an example.
  bool IsBlank(std::string_view line) const {
    if (line.find_first_not_of(" \t\"") != line.npos) return false;
    return labelled_.value_or(false) || CountCells(line) != criteo::kFeatures;
  }

  // The label's column, if there is one, may have any name.
  bool IsHeader(std::string_view line) const {
    std::string scratch;
    for (int column = criteo::kFeatures; column > 0; --column) {
      const size_t tab = line.rfind('\t');
      const std::string_view cell = line.substr(tab == line.npos ? 0 : tab + 1);
      if (!EqualIgnoringCase(CleanCell(cell, scratch), parser_.name(column))) return false;
      line = line.substr(0, tab == line.npos ? 0 : tab);
    }
    return CountCells(line) == 1;
  }

  BatchMeta meta_;
  CriteoParser parser_;
  bool label_required_;
  // Of the file being screened, once its first example has shown it.
  std::optional<bool> labelled_;
};

}  // namespace

std::unique_ptr<RecordFormat> MakeCriteoFormat(const proto::DataSchema& schema,
                                               bool label_required) {
  return std::make_unique<CriteoFormat>(schema, label_required);
}

}  // namespace hedgerow
