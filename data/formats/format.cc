#include "data/formats/format.h"

#include <algorithm>
#include <array>

#include "data/cells.h"
#include "data/formats/criteo.h"
#include "data/formats/delimited.h"
#include "data/formats/frame.h"
#include "data/formats/idx_file.h"
#include "data/formats/idx_format.h"
#include "data/formats/idx_names.h"
#include "data/formats/jsonl_format.h"
#include "data/formats/parquet_format.h"
#include "data/formats/slot_recognition.h"
#include "data/line_reader.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

using Family = DataFormat::Family;

// The first takes whatever no other recognises, and the others are asked in order.
constexpr auto kFormats = std::to_array<DataFormat>({
    {.name = "csv", .family = Family::kTable, .open = OpenDelimited, .describe = DescribeDelimited},
    {.name = "tsv", .family = Family::kTable, .open = OpenDelimited, .describe = DescribeDelimited},
    {.name = "jsonl",
     .family = Family::kTable,
     .has_magic = HasJsonMagic,
     .has_lines = HasJsonLines,
     .open = OpenJsonLines,
     .describe = DescribeJsonLines},
    {.name = "parquet",
     .family = Family::kTable,
     .has_magic = HasParquetMagic,
     .open = OpenParquet,
     .describe = DescribeParquet},
    {.name = criteo::kFormat,
     .family = Family::kTable,
     .has_lines = HasCriteoLines,
     .open = OpenDelimited,
     .describe = DescribeCriteo},
    {.name = kLibSvm,
     .family = Family::kOpenSlots,
     .has_lines = HasSlotLines<kLibSvm>,
     .open = OpenLibSvm,
     .describe = DescribeLibSvm,
     .has_ids = true,
     .has_values = true},
    {.name = kLibFfm,
     .family = Family::kOpenSlots,
     .has_lines = HasSlotLines<kLibFfm>,
     .open = OpenLibFfm,
     .describe = DescribeLibFfm,
     .has_ids = true,
     .has_values = true},
    {.name = kVowpalWabbit,
     .family = Family::kOpenSlots,
     .has_lines = HasSlotLines<kVowpalWabbit>,
     .open = OpenVowpalWabbit,
     .describe = DescribeVowpalWabbit,
     .has_values = true},
    {.name = kMultiSlot,
     .family = Family::kFixedSlots,
     .has_lines = HasSlotLines<kMultiSlot>,
     .open = OpenMultiSlot,
     .describe = DescribeMultiSlot,
     .has_ids = true},
    {.name = kSlotFeasign,
     .family = Family::kOpenSlots,
     .has_lines = HasSlotLines<kSlotFeasign>,
     .open = OpenSlotFeasign,
     .has_ids = true},
    {.name = kFeasignSlot,
     .family = Family::kOpenSlots,
     .has_lines = HasSlotLines<kFeasignSlot>,
     .open = OpenFeasignSlot,
     .describe = DescribeFeasignSlot,
     .has_ids = true},
    {.name = "idx",
     .family = Family::kImages,
     .has_magic = BeginsIdx,
     .open = OpenIdx,
     .describe = DescribeIdx,
     .drop_companions = DropIdxCompanions},
});

const DataFormat* FormatByMagic(FileSystem& file_system, const DataFile& file) {
  constexpr size_t kBytes = 8;
  ByteStream bytes(OpenDataFile(file_system, file, Access::kPeek));
  std::string start(kBytes, '\0');
  size_t size = 0;
  while (size < kBytes && !bytes.ended() && start.find('\n') == start.npos) {
    size += bytes.Read(std::span(start).subspan(size));
  }
  start.resize(size);
  const auto* found = std::ranges::find_if(kFormats, [&](const DataFormat& format) {
    return format.has_magic != nullptr && format.has_magic(start);
  });
  return found != kFormats.end() ? found : nullptr;
}

const DataFormat* FormatOfLines(const std::vector<std::string>& lines, bool only_tables) {
  const auto* found = std::ranges::find_if(kFormats, [&](const DataFormat& format) {
    return format.has_lines != nullptr && (!only_tables || format.family == Family::kTable) &&
           !lines.empty() && format.has_lines(lines);
  });
  return found != kFormats.end() ? found : nullptr;
}

// A table that its first line shows keeps a slow pipe from being waited for.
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
  const DataFormat* format = FormatOfLines(lines, true);
  if (format == nullptr && !only_tables) {
    read_up_to(kLines);
    format = FormatOfLines(lines, false);
  }
  return format != nullptr ? *format : kFormats.front();
}

}  // namespace

const DataFormat& FormatNamed(std::string_view name) {
  std::vector<std::string> names;
  for (const DataFormat& format : kFormats) {
    if (format.name == name) return format;
    names.emplace_back(format.name);
  }
  Refuse("unknown data format ", Quoted{name}, Suggest(name, names));
}

const DataFormat& FormatOf(FileSystem& file_system, const DataFile& file,
                           const proto::DataSchema& schema, const FileOptions& options) {
  const DataFormat* own = schema.format().empty() ? nullptr : &FormatNamed(schema.format());
  const bool reads_tables = own != nullptr && own->family == Family::kTable;
  if (const DataFormat* in_memory = FormatInMemory(file_system)) {
    Require(own == nullptr || reads_tables, "the model reads ", Quoted{schema.format()},
            " files, and not columns");
    return *in_memory;
  }
  const DataFormat* found = options.format.empty() ? nullptr : &FormatNamed(options.format);
  if (found == nullptr && (file.size || file.peeked)) {
    found = FormatByMagic(file_system, file);
    if (found == nullptr && (own == nullptr || reads_tables)) {
      found = &FormatByLines(file_system, file, options, reads_tables || options.separator);
    }
  }
  if (own == nullptr) return found != nullptr ? *found : kFormats.front();
  if (found == nullptr) return *own;
  Require(found == own || (reads_tables && found->family == Family::kTable),
          options.format.empty() ? StrCat(file.path, " has the format ") : "--format is ",
          Quoted{found->name}, ", but the model reads ", Quoted{own->name});
  return *found;
}

proto::DataSchema DescribeFile(FileSystem& file_system, const DataFile& file,
                               const FileOptions& options,
                               const std::vector<std::string>& expected) {
  const proto::DataSchema none;
  const DataFormat& format = FormatOf(file_system, file, none, options);
  proto::DataSchema schema;
  schema.set_format(std::string(format.name));
  if (format.describe != nullptr) {
    format.describe({file_system, file, none, ColumnIndex(), options, Access::kPeek}, expected,
                    schema);
  }
  return schema;
}

}  // namespace hedgerow
