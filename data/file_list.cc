#include "data/file_list.h"

#include <fnmatch.h>

#include <algorithm>

#include "data/schema/column_names.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

using Kind = FileInfo::Kind;

bool IsPattern(std::string_view text) { return text.find_first_of("*?[") != text.npos; }

// Editors, Hadoop and Spark leave such files beside the data.
bool IsHidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

std::vector<std::string> NamesIn(FileSystem& file_system, const std::string& folder) {
  std::vector<std::string> names = file_system.List(folder);
  std::ranges::sort(names, NaturalLess);
  return names;
}

void AddPath(FileSystem& file_system, const std::string& path, std::vector<DataFile>& found) {
  const FileInfo info = file_system.Stat(path);
  Require(info.kind != Kind::kMissing, path, ": no such file or folder");
  if (info.kind == Kind::kFolder) {
    for (const std::string& name : NamesIn(file_system, path)) {
      if (!IsHidden(name)) AddPath(file_system, JoinPath(path, name), found);
    }
  } else {
    found.push_back({path, info.kind == Kind::kFile ? std::optional(info.size) : std::nullopt});
  }
}

// The paths that exist and match one more part of a pattern. `prefix` is empty or ends in '/'.
void MatchPart(FileSystem& file_system, const std::string& prefix, const std::string& part,
               std::vector<std::string>& matches) {
  if (file_system.Stat(prefix + part).kind != Kind::kMissing) {
    matches.push_back(prefix + part);
    return;
  }
  const std::string folder = prefix.empty() ? "." : prefix;
  if (!IsPattern(part) || file_system.Stat(folder).kind != Kind::kFolder) return;
  for (const std::string& name : NamesIn(file_system, folder)) {
    if (IsHidden(name) && name[0] != part[0]) continue;
    if (fnmatch(part.c_str(), name.c_str(), 0) == 0) matches.push_back(prefix + name);
  }
}

std::vector<std::string> MatchPattern(FileSystem& file_system, std::string_view pattern) {
  const bool absolute = pattern.starts_with('/');
  std::vector<std::string> paths = {""};
  for (const std::string& part : Split(pattern, '/')) {
    if (part.empty()) continue;
    std::vector<std::string> longer;
    for (const std::string& path : paths) {
      MatchPart(file_system, path.empty() && !absolute ? "" : path + "/", part, longer);
    }
    paths = std::move(longer);
  }
  return paths;
}

void AddEntry(FileSystem& file_system, const std::string& entry, std::vector<DataFile>& found) {
  const size_t before = found.size();
  if (entry == kStandardInputPath) {
    Require(std::ranges::count(found, entry, &DataFile::path) == 0,
            "standard input ('-') is named twice, but can be read only once");
    found.push_back({entry, std::nullopt});
  } else if (IsPattern(entry)) {
    for (const std::string& path : MatchPattern(file_system, entry)) {
      AddPath(file_system, path, found);
    }
    Require(found.size() > before, "no file matches the pattern ", Quoted{entry});
  } else {
    AddPath(file_system, entry, found);
    Require(found.size() > before, entry, ": the folder holds no data files");
  }
  for (DataFile& file : std::span(found).subspan(before)) {
    if (file.path != entry) file.listed_by = entry;
  }
}

}  // namespace

std::vector<DataFile> ListDataFiles(FileSystem& file_system, std::string_view files) {
  std::vector<DataFile> found;
  for (const std::string& entry : Split(files, ',')) {
    Require(!entry.empty(), "the list of files ", Quoted{files}, " has an empty name");
    AddEntry(file_system, entry, found);
  }
  return found;
}

std::string_view WithoutArchiveEnding(std::string_view path) {
  for (const std::string_view ending : kArchiveEndings) {
    if (path.ends_with(ending)) return path.substr(0, path.size() - ending.size());
  }
  return path;
}

uint64_t Fingerprint(FileSystem& file_system, const DataFile& file) {
  const std::unique_ptr<ReadableFile> bytes = file_system.Open(file.path);
  return Fingerprint(bytes->Size().value_or(0),
                     [&](int64_t offset, std::span<char> out) { bytes->ReadAt(offset, out); });
}

uint64_t Fingerprint(int64_t size, FunctionRef<void(int64_t, std::span<char>)> read_at) {
  constexpr int64_t kSamples = 16;
  constexpr int64_t kSampleBytes = 16384;
  std::string sample(static_cast<size_t>(std::min(size, kSampleBytes)), '\0');
  auto fingerprint = static_cast<uint64_t>(size);
  for (int64_t i = 0; i < kSamples; ++i) {
    read_at((size - std::ssize(sample)) * i / (kSamples - 1), sample);
    fingerprint = cpu::TextKey(fingerprint, sample);
  }
  return fingerprint;
}

}  // namespace hedgerow
