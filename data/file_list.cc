#include "data/file_list.h"

#include <fnmatch.h>

#include <algorithm>

#include "data/cells.h"
#include "data/partitions.h"
#include "data/source.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {

// A stream, opened at its first use, and the bytes that have been peeked at.
struct PeekBuffer {
  std::unique_ptr<ReadableFile> stream;
  std::string start;
  bool ended = false;
};

namespace {

class PeekedFile final : public ReadableFile {
 public:
  PeekedFile(std::shared_ptr<PeekBuffer> peeked, Access access)
      : peeked_(std::move(peeked)), access_(access) {}

  const std::string& name() const override { return peeked_->stream->name(); }
  std::optional<int64_t> Size() const override { return std::nullopt; }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    peeked_->stream->ReadAt(offset, out);
  }
  bool WaitReadable(int milliseconds) override {
    return offset_ < peeked_->start.size() || peeked_->ended ||
           peeked_->stream->WaitReadable(milliseconds);
  }

  int64_t Read(std::span<char> out) override {
    size_t bytes = 0;
    if (offset_ < peeked_->start.size()) {
      bytes = peeked_->start.copy(out.data(), out.size(), offset_);
    } else if (!peeked_->ended) {
      bytes = static_cast<size_t>(peeked_->stream->Read(out));
      peeked_->ended = bytes == 0;
      if (access_ == Access::kPeek) peeked_->start.append(out.data(), bytes);
    }
    offset_ += bytes;
    return static_cast<int64_t>(bytes);
  }

 private:
  std::shared_ptr<PeekBuffer> peeked_;
  Access access_;
  size_t offset_ = 0;
};

}  // namespace

namespace {

using Kind = FileInfo::Kind;

bool IsPattern(std::string_view text) { return text.find_first_of("*?[") != text.npos; }

// Editors, Hadoop and Spark leave such files beside the data. `_c0=7` is a partition, though.
bool IsHidden(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) ||
         name.ends_with("_$folder$");
}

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
    Require(!std::ranges::contains(found, entry, &DataFile::path),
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
  RequireNoTableLog(file_system, std::span(found).subspan(before));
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
  if (file.source) return file.source->Fingerprint();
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

void AllowPeeking(DataFile& file) {
  if (!file.can_peek()) file.peeked = std::make_shared<PeekBuffer>();
}

std::unique_ptr<ReadableFile> OpenDataFile(FileSystem& file_system, const DataFile& file,
                                           Access access) {
  Require(file.source == nullptr, "this needs a file, and not columns in memory");
  const auto open = [&] {
    return file.path == kStandardInputPath ? file_system.OpenStandardInput()
                                           : file_system.Open(file.path);
  };
  if (!file.peeked) return open();
  if (!file.peeked->stream) file.peeked->stream = open();
  return std::make_unique<PeekedFile>(file.peeked, access);
}

}  // namespace hedgerow
