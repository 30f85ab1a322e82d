#include "data/partitions.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "data/cells.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::vector<std::string> PartsOf(std::string_view path) {
  std::vector<std::string> parts = Split(path, '/');
  std::erase(parts, "");
  return parts;
}

// How many parts at the start of the file's path the user has written out.
size_t NamedParts(const DataFile& file) {
  const std::vector<std::string> parts =
      PartsOf(file.listed_by.empty() ? file.path : file.listed_by);
  if (file.listed_by.empty()) return parts.size();
  // A folder's own name may have a bracket in it.
  return std::ranges::mismatch(parts, PartsOf(file.path)).in1 - parts.begin();
}

bool IsPartition(std::string_view folder) {
  return folder.contains('=') && !folder.starts_with('=');
}

// A percent sign that no two hex digits follow stands for itself.
std::string WithoutPercentEscapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape = text.size() >= 3 && text[0] == '%' &&
                           std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    plain += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return std::string(Trim(plain));
}

// Empty for an ordinary folder.
std::string_view KindOfTable(FileSystem& file_system, const std::string& folder) {
  const auto has_folder = [&](const char* name) {
    return file_system.Stat(JoinPath(folder, name)).kind == FileInfo::Kind::kFolder;
  };
  if (has_folder("_delta_log")) return "a Delta";
  if (has_folder(".hoodie")) return "a Hudi";
  const auto is_iceberg_log = [](std::string_view name) {
    return WithoutArchiveEnding(name).ends_with(".metadata.json");
  };
  if (has_folder("metadata") &&
      std::ranges::any_of(file_system.List(JoinPath(folder, "metadata")), is_iceberg_log)) {
    return "an Iceberg";
  }
  return {};
}

}  // namespace

std::vector<Partition> PartitionsOf(const DataFile& file) {
  std::vector<Partition> partitions;
  const std::vector<std::string> parts = PartsOf(file.path);
  const size_t named = NamedParts(file);
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::string_view folder = parts[i];
    if (!IsPartition(folder)) continue;
    const size_t sign = folder.find('=');
    const std::string_view value = folder.substr(sign + 1);
    Partition found = {WithoutPercentEscapes(folder.substr(0, sign)),
                       value == "__HIVE_DEFAULT_PARTITION__" ? "" : WithoutPercentEscapes(value),
                       i >= named};
    std::erase_if(partitions, [&](const Partition& outer) {
      return EqualIgnoringCase(outer.column, found.column);
    });
    if (!found.column.empty()) partitions.push_back(std::move(found));
  }
  return partitions;
}

void RequireNoTableLog(FileSystem& file_system, std::span<const DataFile> files) {
  std::set<std::string> seen;
  for (const DataFile& file : files) {
    if (file.listed_by.empty()) continue;
    const size_t named = NamedParts(file);
    std::vector<std::string> parts = PartsOf(file.path);
    // The user may have named one of the table's partitions, or Iceberg's folder `data`.
    for (bool climbs = true; climbs && !parts.empty();) {
      parts.pop_back();
      const bool is_absolute = file.path.starts_with('/');
      const std::string folder = StrCat(is_absolute     ? "/"
                                        : parts.empty() ? "."
                                                        : "",
                                        Join(parts, "/"));
      if (!seen.insert(folder).second) break;
      const std::string_view kind = KindOfTable(file_system, folder);
      Require(kind.empty(), folder, " is ", kind, " table, whose folder also holds files that ",
              "were removed or replaced; export its rows to plain Parquet first, or name its ",
              "current files one by one");
      climbs = parts.size() > named ||
               (!parts.empty() && (IsPartition(parts.back()) || parts.back() == "data"));
    }
  }
}

}  // namespace hedgerow
