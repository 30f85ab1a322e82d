#include "framework/checkpoint/file_format.h"

#include <xxhash.h>
// Gives the same hashes with the processor's widest vectors, where the library was built for that.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <array>
#include <new>

#include "framework/base/error.h"

namespace hedgerow::checkpoint {
namespace {

constexpr std::string_view kMagic = "HEDGEROW";
constexpr size_t kVersionAt = 8;
constexpr size_t kKindAt = 12;
constexpr int64_t kChecksumBytes = sizeof(uint64_t);

// Returns the version.
uint32_t CheckHeader(const ReadableFile& file, FileKind kind) {
  const std::string& path = file.name();
  const int64_t size = file.Size().value_or(0);
  if (size < kHeaderBytes) RefuseDamaged(path, StrCat("it has only ", size, " bytes"));
  std::array<char, kHeaderBytes> header{};
  file.ReadAt(0, header);
  Require(std::string_view(header.data(), kMagic.size()) == kMagic, path,
          ": the file is damaged, or is not part of a Hedgerow model");
  const auto version = ReadNumber<uint32_t>(&header[kVersionAt]);
  const uint32_t newest = kind == FileKind::kPointer ? kFormatVersion : 1;
  Require(version <= newest, path, ": the file has format version ", version,
          ", and this release reads up to version ", newest, "; use a newer Hedgerow");
  if (version == 0) RefuseDamaged(path, "its format version is 0");
  if (ReadNumber<uint32_t>(&header[kKindAt]) != static_cast<uint32_t>(kind)) {
    RefuseDamaged(path, "its header is that of another kind of file");
  }
  return version;
}

}  // namespace

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

RunningChecksum::RunningChecksum()
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void RunningChecksum::Add(std::string_view bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

void RefuseDamaged(const std::string& path, std::string_view how) {
  Refuse(path, ": the file is damaged: ", how);
}

std::unique_ptr<WritableFile> CreateWithHeader(FileSystem& files, const std::string& path,
                                               FileKind kind, uint32_t version) {
  std::unique_ptr<WritableFile> file = files.Create(path);
  file->WriteAt(0, StrCat(kMagic, BytesOf(version), BytesOf(static_cast<uint32_t>(kind))));
  return file;
}

std::unique_ptr<ReadableFile> OpenWithHeader(FileSystem& files, const std::string& path,
                                             FileKind kind) {
  // Looks first, since opening a pipe would wait for a writer.
  const FileInfo::Kind found = files.Stat(path).kind;
  Require(found != FileInfo::Kind::kMissing, path, ": this file of the model is missing");
  Require(found == FileInfo::Kind::kFile, path, ": this part of the model is not a regular file");
  std::unique_ptr<ReadableFile> file = files.Open(path);
  CheckHeader(*file, kind);
  return file;
}

void WriteSealed(FileSystem& files, const std::string& path, FileKind kind,
                 std::string_view payload, uint32_t version) {
  const std::unique_ptr<WritableFile> file = CreateWithHeader(files, path, kind, version);
  file->WriteAt(kHeaderBytes, StrCat(payload, BytesOf(Checksum(payload))));
  file->Sync();
}

std::string ReadSealed(FileSystem& files, const std::string& path, FileKind kind, int64_t limit,
                       uint32_t* version) {
  const std::unique_ptr<ReadableFile> file = OpenWithHeader(files, path, kind);
  if (version != nullptr) *version = CheckHeader(*file, kind);
  const int64_t size = file->Size().value_or(0) - kHeaderBytes - kChecksumBytes;
  if (size < 0) RefuseDamaged(path, "it is cut short");
  if (size > limit) {
    RefuseDamaged(path, StrCat("it holds ", size, " bytes, past the limit of ", limit));
  }
  std::string payload(static_cast<size_t>(size + kChecksumBytes), '\0');
  file->ReadAt(kHeaderBytes, payload);
  const auto checksum = ReadNumber<uint64_t>(payload.data() + size);
  payload.resize(static_cast<size_t>(size));
  if (Checksum(payload) != checksum) RefuseDamaged(path, "its checksum does not match");
  return payload;
}

}  // namespace hedgerow::checkpoint
