#include "data/formats/frame.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "data/cells.h"
#include "data/formats/format.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"
#include "kernels/math/hash.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

constexpr std::string_view kFrameName = "columns";

// A record is only the number of its row, so that all threads share the work on the cells.
class FrameParser final : public RecordParser {
 public:
  FrameParser(const Frame& frame, const ReadRequest& request)
      : frame_(&frame),
        sources_(WithContext(std::string(kFrameName),
                             [&] { return request.sources.Match(frame_->names()); })),
        wants_others_(request.features == nullptr ||
                      std::ranges::any_of(request.schema.column(), [](const auto& column) {
                        return column.source() == kOtherSources;
                      })) {}

  void Split(std::string_view record, Row& row) const override {
    int64_t index = 0;
    std::memcpy(&index, record.data(), sizeof index);
    for (size_t column = 0; column < sources_.size(); ++column) {
      const int source = sources_[column];
      if (source == ColumnIndex::kNone && !wants_others_) continue;
      Cell& cell = source == ColumnIndex::kNone ? row.Named(frame_->names()[column]) : row[source];
      cell.Set(TrimCell(frame_->Text(column, index, row.NewText())));
      cell.column = static_cast<int32_t>(column + 1);
    }
    row.RequireShortCells();
  }

 private:
  const Frame* frame_;
  std::vector<int> sources_;
  bool wants_others_;
};

class FrameReader final : public RecordReader {
 public:
  FrameReader(const Frame& frame, const ReadRequest& request)
      : parser_(std::make_shared<FrameParser>(frame, request)),
        name_(kFrameName),
        rows_(frame.rows()) {}

  std::optional<std::string_view> Take() override {
    if (ended()) return std::nullopt;
    std::memcpy(record_.data(), &taken_, sizeof taken_);
    ++taken_;
    return std::string_view(record_.data(), sizeof taken_);
  }
  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }

  bool ended() const override { return taken_ == rows_; }
  bool WaitReadable(int /*milliseconds*/) override { return true; }
  void Refill() override {}

  const std::string& name() const override { return name_; }
  int64_t number() const override { return taken_; }
  int64_t position() const override { return taken_; }

 private:
  std::shared_ptr<const RecordParser> parser_;
  std::string name_;
  int64_t rows_;
  int64_t taken_ = 0;
  std::array<char, sizeof(int64_t) + cpu::kTextPadding> record_{};
};

}  // namespace

std::unique_ptr<RecordReader> Frame::Open(const ReadRequest& request) const {
  const std::string& format = request.schema.format();
  Require(format.empty() || FormatNamed(format).family == DataFormat::Family::kTable,
          "the model reads ", Quoted{format}, " files, and not columns");
  return std::make_unique<FrameReader>(*this, request);
}

proto::DataSchema Frame::Describe(const FileOptions& /*options*/,
                                  const std::vector<std::string>& /*expected*/) const {
  proto::DataSchema schema;
  // A frame and a CSV file of it give the same model.
  schema.set_format("csv");
  schema.set_header(true);
  for (const std::string& name : names()) schema.add_file_column(name);
  return schema;
}

// Spelling every cell would take long. So this hashes two columns of all rows, and all columns of
// the rows for which those two give the lowest hash.
uint64_t Frame::Fingerprint() const {
  std::string scratch;
  const auto hash = [&](uint64_t seed, size_t column, int64_t row) {
    scratch.clear();
    return cpu::TextKey(seed, Text(column, row, scratch));
  };
  auto fingerprint = static_cast<uint64_t>(rows());
  if (names().empty()) return fingerprint;
  const auto [first, last] = std::ranges::minmax_element(names());
  uint64_t lowest = UINT64_MAX;
  std::vector<int64_t> sample;
  for (int64_t row = 0; row < rows(); ++row) {
    const uint64_t both = hash(hash(0, first - names().begin(), row), last - names().begin(), row);
    fingerprint += both;
    if (both < lowest) sample.clear();
    if (both <= lowest) sample.push_back(row);
    lowest = std::min(lowest, both);
  }
  for (const int64_t row : sample) {
    uint64_t cells = 0;
    for (size_t column = 0; column < names().size(); ++column) {
      cells += hash(cpu::HashName(names()[column]), column, row);
    }
    fingerprint += math::Mix(cells);
  }
  return fingerprint;
}

DataFile FileOfFrame(std::shared_ptr<const Frame> frame) {
  return {.path = std::string(kFrameName), .size = frame->rows(), .source = std::move(frame)};
}

}  // namespace hedgerow
