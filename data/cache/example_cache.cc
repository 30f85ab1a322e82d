#include "data/cache/example_cache.h"

#include <algorithm>
#include <utility>

#include "data/cache/block_queue.h"
#include "data/cache/entry_file.h"
#include "data/cache/packed_record.h"
#include "data/cache/parsed_blocks.h"
#include "kernels/cpu/parallel.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

// Enough blocks under way for each thread to work on a batch's worth.
size_t BlockSlotsFor(int64_t batch_size) {
  constexpr int64_t kMost = 64;
  const int64_t threads = cpu::CurrentThreads();
  return threads == 1 ? 1 : std::min(threads * (2 + batch_size / 1024), kMost);
}

}  // namespace

class ExampleCache::Records final : public RecordReader {
 public:
  Records(ExampleCache& cache, const FileRequest& request, std::optional<CacheEntry> entry)
      : cache_(&cache), request_(request), entry_(std::move(entry)) {}

  void ReadSaved(std::unique_ptr<BlockSource> saved) {
    blocks_.emplace(std::move(saved), cache_->slots_, cache_->tasks_);
    is_saved_ = true;
  }

  // The writer may be null.
  void ParseFile(std::unique_ptr<EntryWriter> writer) {
    writer_ = std::move(writer);
    blocks_.emplace(
        ParseBlocks(request_, cache_->slots_, [this](const CacheBlock& block) { Keep(block); }),
        cache_->slots_, cache_->tasks_);
    is_saved_ = false;
  }

  std::optional<std::string_view> Take() override {
    while (!items_.empty()) {
      const std::string_view bytes = item_.Advance(items_);
      if (repeated_ > 0) {
        if (!item_.is_note) --repeated_;
      } else if (item_.is_note) {
        request_.options.Note(std::string(bytes));
      } else {
        ++taken_;
        return bytes;
      }
    }
    item_.position = end_position_;
    return std::nullopt;
  }

  void Refill() override {
    try {
      const CacheBlock& block = blocks_->Next();
      items_ = Unpacker(block.bytes);
      item_ = {};
      ended_ = block.is_last;
      end_position_ = block.end_position;
    } catch (const Error& error) {
      if (!is_saved_) throw;
      TurnToFile(error);
    }
  }

  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }
  bool ended() const override { return ended_; }
  bool WaitReadable(int /*milliseconds*/) override { return true; }
  const std::string& name() const override { return request_.file.path; }
  int64_t number() const override { return item_.number; }
  int64_t position() const override { return item_.position; }

 private:
  // Reads the file from its start, so as to write the whole entry again.
  void TurnToFile(const Error& damage) {
    cache_->NoteDamage(damage);
    Require(taken_ == 0 || entry_->IsFileUnchanged(), name(),
            ": the file changed while its cache was read, and the rest of that is damaged");
    repeated_ = taken_;
    ParseFile(cache_->StartWriting(request_.file_system, *entry_));
  }

  void Keep(const CacheBlock& block) {
    try {
      if (writer_ != nullptr) writer_->Append(block);
      if (block.is_last) writer_.reset();
    } catch (const Error& error) {
      writer_.reset();
      cache_->NoteUnwritten(error);
    }
  }

  ExampleCache* cache_;
  FileRequest request_;
  std::optional<CacheEntry> entry_;
  std::shared_ptr<const RecordParser> parser_ = PackedParser();
  std::unique_ptr<EntryWriter> writer_;
  std::optional<BlockQueue> blocks_;
  bool is_saved_ = false;

  Unpacker items_;
  BlockItem item_;
  bool ended_ = false;
  int64_t end_position_ = 0;
  int64_t taken_ = 0;
  // The records to skip, as a damaged entry has already given them.
  int64_t repeated_ = 0;
};

ExampleCache::ExampleCache(const ReadOptions& options)
    : options_(&options), slots_(BlockSlotsFor(options.batch_size)) {}

std::unique_ptr<RecordReader> ExampleCache::Open(const FileRequest& request) {
  const bool has_folder = !options_->files.cache.empty();
  if (!request.file.size) {
    if (has_folder) options_->files.Note("Standard input and pipes are read without the cache.");
    return nullptr;
  }
  // They are binary already, and would grow fourfold.
  if (FormatNamed(request.schema.format()).family == DataFormat::Family::kImages) {
    if (has_folder) options_->files.Note("IDX files are read without the cache.");
    return nullptr;
  }
  if (request.file.size == 0) return nullptr;
  if (!has_folder) {
    auto records = std::make_unique<Records>(*this, request, std::nullopt);
    records->ParseFile(nullptr);
    return records;
  }
  std::optional<CacheEntry> entry;
  std::unique_ptr<BlockSource> saved;
  try {
    saved = Load(request.file_system, entry.emplace(request, *options_));
  } catch (const Error& error) {
    NoteUnwritten(error);
    return nullptr;
  }
  auto records = std::make_unique<Records>(*this, request, *entry);
  if (saved != nullptr) {
    records->ReadSaved(std::move(saved));
    return records;
  }
  std::unique_ptr<EntryWriter> writer = StartWriting(request.file_system, *entry);
  if (writer == nullptr) return nullptr;
  records->ParseFile(std::move(writer));
  return records;
}

std::unique_ptr<BlockSource> ExampleCache::Load(FileSystem& file_system,
                                                const CacheEntry& entry) const {
  if (file_system.Stat(entry.path()).kind == FileInfo::Kind::kMissing) return nullptr;
  try {
    if (std::unique_ptr<BlockSource> saved = ReadEntry(file_system, entry)) return saved;
    options_->files.Note(
        "The cache is out of date: a file, the schema, a flag or Hedgerow itself has changed.");
  } catch (const Error& error) {
    NoteDamage(error);
  }
  return nullptr;
}

std::unique_ptr<EntryWriter> ExampleCache::StartWriting(FileSystem& file_system,
                                                        const CacheEntry& entry) {
  try {
    if (std::unique_ptr<EntryWriter> writer = EntryWriter::Start(file_system, entry)) return writer;
    options_->files.Note(StrCat("Another ", options_->share.ranks > 1 ? "rank or run" : "run",
                                " is writing the cache, so this one parses the data meanwhile."));
  } catch (const Error& error) {
    NoteUnwritten(error);
  }
  return nullptr;
}

void ExampleCache::NoteDamage(const std::exception& error) const {
  options_->files.Note(
      StrCat("Warning: the cache is damaged, so the data is parsed again: ", error.what()));
}

// Only the first, as a full disk would give a warning for each file.
void ExampleCache::NoteUnwritten(const std::exception& error) {
  if (std::exchange(has_noted_unwritten_, true)) return;
  options_->files.Note(StrCat("Warning: the cache is not written: ", error.what()));
}

}  // namespace hedgerow
