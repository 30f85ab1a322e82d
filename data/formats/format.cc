#include "data/formats/format.h"

#include <algorithm>
#include <array>

#include "data/cells.h"
#include "data/formats/delimited.h"
#include "data/formats/joined_columns.h"
#include "data/formats/partition_columns.h"
#include "data/line_reader.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

using Family = DataFormat::Family;

Registry<DataFormat>& Formats() {
  static Registry<DataFormat> formats("data format");
  return formats;
}

// The first format that claims a file, or null. The order does not depend on that of registering.
const DataFormat* FindFormat(FunctionRef<bool(const DataFormat&)> claims) {
  const DataFormat* found = nullptr;
  for (const std::string& name : Formats().Names()) {
    const DataFormat& format = Formats().Get(name);
    if ((found == nullptr || format.priority > found->priority) && claims(format)) found = &format;
  }
  return found;
}

const DataFormat* FormatByMagic(FileSystem& file_system, const DataFile& file) {
  constexpr size_t kBytes = 8;
  ByteStream bytes(OpenDataFile(file_system, file, Access::kPeek));
  std::string start(kBytes, '\0');
  size_t size = 0;
  while (size < kBytes && !bytes.ended() && !start.contains('\n')) {
    size += bytes.Read(std::span(start).subspan(size));
  }
  start.resize(size);
  return FindFormat([&](const DataFormat& format) {
    return format.has_magic != nullptr && format.has_magic(start);
  });
}

const DataFormat* FormatOfLines(const std::vector<std::string>& lines, bool only_tables) {
  return FindFormat([&](const DataFormat& format) {
    return format.has_lines != nullptr && (!only_tables || format.family == Family::kTable) &&
           !lines.empty() && format.has_lines(lines);
  });
}

// It stops after one line if that shows a table, so that a slow pipe is not waited for.
const DataFormat& FormatByLines(FileSystem& file_system, const DataFile& file,
                                const FileOptions& options, bool only_tables) {
  constexpr size_t kLines = kMostTitleLines + 10;
  LineReader reader(OpenDataFile(file_system, file, Access::kPeek), options.encoding,
                    limits::kDataLineBytes);
  std::vector<std::string> lines;
  const auto read_up_to = [&](size_t count) {
    while (lines.size() < count) {
      const std::optional<std::string_view> line = ReadRecord(reader);
      if (!line) return;
      if (!TrimCell(*line).empty()) lines.emplace_back(*line);
    }
  };
  read_up_to(1);
  // A comment says nothing of the format.
  while (!lines.empty() && lines.size() < kLines && IsCommentLine(lines.back())) {
    const size_t count = lines.size();
    read_up_to(count + 1);
    if (lines.size() == count) break;
  }
  const DataFormat* format = FormatOfLines(lines, true);
  if (format == nullptr && !only_tables) {
    read_up_to(kLines);
    format = FormatOfLines(lines, false);
  }
  return format != nullptr ? *format : FormatNamed("csv");
}

class LineRecords final : public RecordReader {
 public:
  LineRecords(const FileRequest& request, std::shared_ptr<const RecordParser> parser, char comment)
      : lines_(OpenDataFile(request.file_system, request.file, request.access),
               request.options.encoding, limits::kDataLineBytes, request.file.meter.get()),
        parser_(std::move(parser)),
        comment_(comment) {}

  std::optional<std::string_view> Take() override {
    while (const std::optional<std::string_view> line = lines_.Take()) {
      if (IsExample(*line)) return line;
    }
    return std::nullopt;
  }
  LineRun TakeRun(int64_t most) override {
    return lines_.TakeRun(most, [&](std::string_view line) { return IsExample(line); });
  }

  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }
  bool ended() const override { return lines_.ended(); }
  bool WaitReadable(int milliseconds) override { return lines_.WaitReadable(milliseconds); }
  void Refill() override { lines_.Refill(); }
  const std::string& name() const override { return lines_.name(); }
  int64_t number() const override { return lines_.number(); }
  int64_t position() const override { return lines_.position(); }

 private:
  bool IsExample(std::string_view line) const {
    line = TrimCell(line);
    return !line.empty() && (comment_ == 0 || line[0] != comment_);
  }

  LineReader lines_;
  std::shared_ptr<const RecordParser> parser_;
  char comment_;
};

class FileSource final : public Source {
 public:
  FileSource(FileSystem& file_system, const DataFile& file)
      : file_system_(&file_system), file_(&file) {}

  std::unique_ptr<RecordReader> Open(const ReadRequest& request) const override {
    return OpenWithJoins(request, [&](const ReadRequest& own) {
      if (file_->source) return file_->source->Open(own);
      const DataFormat& format = FormatOf(*file_system_, *file_, own.schema, own.options);
      return OpenWithPartitions(format, {own, *file_system_, *file_});
    });
  }

  proto::DataSchema Describe(const FileOptions& options,
                             const std::vector<std::string>& expected) const override {
    if (file_->source) return file_->source->Describe(options, expected);
    const proto::DataSchema none;
    const DataFormat& format = FormatOf(*file_system_, *file_, none, options);
    proto::DataSchema schema;
    schema.set_format(std::string(format.name));
    const ColumnIndex no_sources;
    const FileRequest request = {{none, no_sources, options, Access::kPeek}, *file_system_, *file_};
    if (format.describe != nullptr) format.describe(request, expected, schema);
    DescribePartitions(format, request, expected, schema);
    return schema;
  }

  uint64_t Fingerprint() const override {
    return file_->source ? file_->source->Fingerprint()
                         : hedgerow::Fingerprint(*file_system_, *file_);
  }

 private:
  FileSystem* file_system_;
  const DataFile* file_;
};

}  // namespace

void AddFormat(std::string_view name, DataFormat format) {
  Require(format.open != nullptr, "the format has no `open`");
  format.name = name;
  Formats().Add(std::string(name), format);
}

const DataFormat& FormatNamed(std::string_view name) { return Formats().Get(name); }

const DataFormat& FormatOf(FileSystem& file_system, const DataFile& file,
                           const proto::DataSchema& schema, const FileOptions& options) {
  const DataFormat* own = schema.format().empty() ? nullptr : &FormatNamed(schema.format());
  const bool reads_tables = own != nullptr && own->family == Family::kTable;

  const DataFormat* found = options.format.empty() ? nullptr : &FormatNamed(options.format);
  if (found == nullptr && file.can_peek()) {
    found = FormatByMagic(file_system, file);
    if (found == nullptr && (own == nullptr || reads_tables)) {
      found = &FormatByLines(file_system, file, options, reads_tables || options.separator);
    }
  }
  if (own == nullptr) return found != nullptr ? *found : FormatNamed("csv");
  if (found == nullptr) return *own;
  Require(found == own || (reads_tables && found->family == Family::kTable),
          options.format.empty() ? StrCat(file.path, " has the format ") : "--format is ",
          Quoted{found->name}, ", but the model reads ", Quoted{own->name});
  return *found;
}

std::shared_ptr<const Source> MakeSource(FileSystem& file_system, const DataFile& file) {
  return std::make_shared<FileSource>(file_system, file);
}

proto::DataSchema DescribeFile(FileSystem& file_system, const DataFile& file,
                               const FileOptions& options,
                               const std::vector<std::string>& expected) {
  return MakeSource(file_system, file)->Describe(options, expected);
}

std::unique_ptr<RecordReader> OpenLines(const FileRequest& request,
                                        std::shared_ptr<const RecordParser> parser, char comment) {
  return std::make_unique<LineRecords>(request, std::move(parser), comment);
}

}  // namespace hedgerow
