#include "data/cache/entry_file.h"

#include <array>
#include <filesystem>

#include "framework/checkpoint/file_format.h"

namespace hedgerow {
namespace {

using EntryMagic = std::array<char, 16>;
constexpr EntryMagic kEntryMagic = {"hedgerow cache\n"};

// Its layout is frozen, so that any build can tell another's entry from a damaged one.
struct EntryHeader {
  EntryMagic magic = kEntryMagic;
  uint64_t key = 0;
  // 0 if there is no note that could name the file.
  uint64_t spelling = 0;
  int64_t file_bytes = 0;
  uint64_t seal = 0;
};

struct BlockHeader {
  int64_t bytes = 0;
  uint64_t checksum = 0;
  int64_t end_position = 0;
  uint64_t seal = 0;
};

template <typename Header>
std::string_view BytesOfHeader(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

// A block's seal covers that of the one before, and the first the key. So no block is taken in
// another place or another entry.
template <typename Header>
uint64_t SealOf(Header header, uint64_t before) {
  header.seal = before;
  return checkpoint::Checksum(BytesOfHeader(header));
}

template <typename Header>
Header ReadSealedHeader(const ReadableFile& file, int64_t offset, uint64_t before) {
  Header header;
  file.ReadAt(offset, {reinterpret_cast<char*>(&header), sizeof(header)});
  Require(header.seal == SealOf(header, before), file.name(), ": wrong checksum at byte ", offset);
  return header;
}

class EntryBlocks final : public BlockSource {
 public:
  EntryBlocks(std::unique_ptr<ReadableFile> file, const EntryHeader& header)
      : file_(std::move(file)), size_(header.file_bytes), last_seal_(header.key) {}

  void Begin(size_t /*slot*/, CacheBlock& block) override {
    const auto header = ReadSealedHeader<BlockHeader>(*file_, offset_, last_seal_);
    last_seal_ = header.seal;
    block.offset = offset_ + int64_t{sizeof(header)};
    Require(header.bytes >= 0 && header.bytes <= size_ - block.offset, file_->name(),
            ": the block at byte ", offset_, " runs past the end");
    offset_ = block.offset + header.bytes;
    block.bytes.resize(header.bytes);
    block.checksum = header.checksum;
    block.end_position = header.end_position;
    block.is_last = offset_ == size_;
  }

  void Complete(size_t /*slot*/, CacheBlock& block) const override {
    file_->ReadAt(block.offset, block.bytes);
    Require(checkpoint::Checksum(block.bytes) == block.checksum, file_->name(),
            ": wrong checksum at byte ", block.offset);
  }

 private:
  std::unique_ptr<ReadableFile> file_;
  int64_t size_;
  int64_t offset_ = sizeof(EntryHeader);
  uint64_t last_seal_;
};

void MakeFolderAndParents(FileSystem& file_system, const std::string& folder) {
  std::filesystem::path path;
  for (const std::filesystem::path& part : std::filesystem::path(folder)) {
    path /= part;
    if (file_system.Stat(path).kind == FileInfo::Kind::kMissing) file_system.MakeDirectory(path);
  }
}

void RemoveIfThere(FileSystem& file_system, const std::string& path) {
  const FileInfo info = file_system.Stat(path);
  if (info.kind != FileInfo::Kind::kMissing || info.is_link) file_system.Remove(path);
}

}  // namespace

std::unique_ptr<BlockSource> ReadEntry(FileSystem& file_system, const CacheEntry& entry) {
  const std::string path = entry.path();
  // Opening a named pipe would wait.
  Require(file_system.Stat(path).kind == FileInfo::Kind::kFile, path, ": not a regular file");
  std::unique_ptr<ReadableFile> file = file_system.Open(path);
  const auto header = ReadSealedHeader<EntryHeader>(*file, 0, 0);
  if (header.key != entry.key() || (header.spelling != 0 && header.spelling != entry.spelling())) {
    return nullptr;
  }
  Require(file->Size() == header.file_bytes, path, ": the file has ", file->Size().value_or(0),
          " bytes, and not ", header.file_bytes);
  return std::make_unique<EntryBlocks>(std::move(file), header);
}

std::unique_ptr<EntryWriter> EntryWriter::Start(FileSystem& file_system, const CacheEntry& entry) {
  MakeFolderAndParents(file_system, entry.folder());
  Require(!file_system.Stat(entry.folder()).is_link, entry.folder(), " is a symbolic link");
  std::unique_ptr<FolderLock> lock = file_system.Lock(entry.folder());
  if (lock == nullptr) return nullptr;
  file_system.Restrict(entry.folder(), entry.file_info().readers);
  RemoveIfThere(file_system, entry.path());
  return std::make_unique<EntryWriter>(file_system, entry, std::move(lock));
}

EntryWriter::EntryWriter(FileSystem& file_system, CacheEntry entry,
                         std::unique_ptr<FolderLock> lock)
    : file_system_(&file_system),
      entry_(std::move(entry)),
      lock_(std::move(lock)),
      partial_path_(entry_.path() + ".partial"),
      size_(sizeof(EntryHeader)),
      last_seal_(entry_.key()) {
  // Create would write through a link.
  RemoveIfThere(file_system, partial_path_);
  file_ = file_system.Create(partial_path_);
  file_system.Restrict(partial_path_, entry_.file_info().readers);
  AwaitNextTick(entry_.file_info().stamp);
}

EntryWriter::~EntryWriter() {
  try {
    if (file_ != nullptr) file_system_->Remove(partial_path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next writer removes it
  }
}

void EntryWriter::Append(const CacheBlock& block) {
  BlockHeader header = {std::ssize(block.bytes), block.checksum, block.end_position};
  last_seal_ = header.seal = SealOf(header, last_seal_);
  for (const std::string_view bytes : {BytesOfHeader(header), std::string_view(block.bytes)}) {
    file_->WriteAt(size_, bytes);
    size_ += std::ssize(bytes);
  }
  has_notes_ |= block.has_notes;
  if (block.is_last) Commit();
}

// Nothing is synced: the checksums show what a power cut has lost.
void EntryWriter::Commit() {
  Require(entry_.IsFileUnchanged(), entry_.file(), " changed while it was read");
  EntryHeader header = {
      .key = entry_.key(), .spelling = has_notes_ ? entry_.spelling() : 0, .file_bytes = size_};
  header.seal = SealOf(header, 0);
  file_->WriteAt(0, BytesOfHeader(header));
  file_system_->Rename(partial_path_, entry_.path());
  file_.reset();
}

}  // namespace hedgerow
