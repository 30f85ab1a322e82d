#include "executor/data/formats.h"

#include <array>

#include "executor/data/criteo_format.h"
#include "executor/data/idx_file.h"
#include "executor/data/idx_format.h"
#include "executor/data/idx_names.h"
#include "executor/data/schema.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

constexpr auto kFormats = std::to_array<DataFormat>({
    {"criteo", nullptr, nullptr, [](FileSystem&, const DataFile&) { return CriteoSchema(); },
     MakeCriteoFormat},
    {"idx", BeginsIdx, DropIdxCompanions, DescribeIdx, MakeIdxFormat},
});

std::string FirstBytes(FileSystem& file_system, const std::string& path) {
  constexpr size_t kBytes = 16;
  ByteStream bytes(file_system, path);
  std::string start(kBytes, '\0');
  size_t size = 0;
  while (size < kBytes && !bytes.ended()) size += bytes.Read(std::span(start).subspan(size));
  return start.substr(0, size);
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

const DataFormat* RecogniseFormat(FileSystem& file_system, const DataFile& file) {
  if (!file.size) return nullptr;
  const std::string start = FirstBytes(file_system, file.path);
  for (const DataFormat& format : kFormats) {
    if (format.recognises != nullptr && format.recognises(start)) return &format;
  }
  return nullptr;
}

const DataFormat& DefaultFormat() { return kFormats.front(); }

}  // namespace hedgerow
