// The serial stage of the formats that have an example on each line.
#include "data/cells.h"
#include "data/formats/format.h"
#include "data/line_reader.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

class LineRecords final : public RecordReader {
 public:
  LineRecords(const FileRequest& request, std::shared_ptr<const RecordParser> parser, char comment)
      : lines_(OpenDataFile(request.file_system, request.file, request.access),
               request.options.encoding, limits::kDataLineBytes, request.file.meter.get()),
        parser_(std::move(parser)),
        comment_(comment) {}

  std::optional<std::string_view> Take() override {
    while (const std::optional<std::string_view> line = lines_.Take()) {
      const std::string_view text = TrimCell(*line);
      if (!text.empty() && (comment_ == 0 || text[0] != comment_)) return line;
    }
    return std::nullopt;
  }

  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }
  bool ended() const override { return lines_.ended(); }
  bool WaitReadable(int milliseconds) override { return lines_.WaitReadable(milliseconds); }
  void Refill() override { lines_.Refill(); }
  const std::string& name() const override { return lines_.name(); }
  int64_t number() const override { return lines_.number(); }
  int64_t position() const override { return lines_.position(); }

 private:
  LineReader lines_;
  std::shared_ptr<const RecordParser> parser_;
  char comment_;
};

}  // namespace

std::unique_ptr<RecordReader> OpenLines(const FileRequest& request,
                                        std::shared_ptr<const RecordParser> parser, char comment) {
  return std::make_unique<LineRecords>(request, std::move(parser), comment);
}

}  // namespace hedgerow
