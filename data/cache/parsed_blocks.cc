#include "data/cache/parsed_blocks.h"

#include <exception>
#include <utility>
#include <vector>

#include "data/cache/packed_record.h"
#include "data/record_chunk.h"
#include "framework/checkpoint/file_format.h"

namespace hedgerow {
namespace {

constexpr size_t kMostBlockRecords = 1024;
constexpr size_t kEnoughBlockText = size_t{256} << 10;

// While it lasts, it takes the notes made on its thread. A parser is shared among blocks, so only
// the thread shows to which of them a note belongs.
class NoteCatcher {
 public:
  NoteCatcher() { current = this; }
  ~NoteCatcher() { current = nullptr; }
  NoteCatcher(const NoteCatcher&) = delete;
  NoteCatcher& operator=(const NoteCatcher&) = delete;

  static void Catch(const std::string& note) { current->notes_.push_back(note); }

  template <typename Take>
  void Drain(const Take& take) {
    for (const std::string& note : notes_) take(note);
    notes_.clear();
  }

 private:
  static inline thread_local NoteCatcher* current = nullptr;
  std::vector<std::string> notes_;
};

FileOptions WithCaughtNotes(FileOptions options) {
  options.note = &NoteCatcher::Catch;
  return options;
}

class ParsedBlocks final : public BlockSource {
 public:
  ParsedBlocks(const FileRequest& request, size_t slots,
               std::function<void(const CacheBlock&)> keep)
      : options_(WithCaughtNotes(request.options)),
        request_{{request.schema, request.sources, options_, request.access, request.features,
                  request.training},
                 request.file_system,
                 request.file},
        keep_(std::move(keep)),
        texts_(slots) {}

  void Begin(size_t slot, CacheBlock& block) override {
    if (error_) std::rethrow_exception(error_);
    Text& text = texts_[slot];
    text.Clear();
    block.is_last = false;
    NoteCatcher notes;
    try {
      block.is_last = Gather(notes, text);
      block.end_position = reader_->position();
    } catch (const Error&) {
      error_ = std::current_exception();
    }
    text.AddNotes(notes);
  }

  void Complete(size_t slot, CacheBlock& block) const override {
    const Text& text = texts_[slot];
    block.bytes.clear();
    block.has_notes = false;
    BlockItem last;
    const auto add = [&](const BlockItem& item, std::string_view bytes) {
      item.PackAfter(last, bytes, block.bytes);
      last = item;
    };
    const auto add_note = [&](std::string_view note) {
      add({true, last.number, last.position}, note);
      block.has_notes = true;
    };
    NoteCatcher notes;
    RecordPacker packer(*request_.features);
    for (size_t i = 0; i < text.positions.size(); ++i) {
      const RecordChunk::Record& record = text.items.records()[i];
      if (record.tag.parser == nullptr) {
        add_note(record.text);
        continue;
      }
      const std::string_view packed = packer.Pack(record.text, *record.tag.parser);
      notes.Drain(add_note);
      add({false, record.tag.number, text.positions[i]}, packed);
    }
    block.checksum = checkpoint::Checksum(block.bytes);
  }

  void Accept(const CacheBlock& block) override { keep_(block); }

 private:
  // A block before it is parsed.
  struct Text {
    // Those with no parser are notes.
    RecordChunk items;
    std::vector<int64_t> positions;

    void Clear() {
      items.Clear();
      positions.clear();
    }

    void AddRecord(std::string_view record, const RecordReader& reader) {
      const std::shared_ptr<const RecordParser>& parser = reader.parser();
      items.Keep(parser);
      items.Add(record, {parser.get(), nullptr, reader.number()});
      positions.push_back(reader.position());
    }

    void AddNotes(NoteCatcher& notes) {
      notes.Drain([&](const std::string& note) {
        items.Add(note, {});
        positions.push_back(0);
      });
    }
  };

  // Says whether the file has ended.
  bool Gather(NoteCatcher& notes, Text& text) {
    if (reader_ == nullptr)
      reader_ = MakeSource(request_.file_system, request_.file)->Open(request_);
    for (size_t bytes = 0; bytes < kEnoughBlockText && text.positions.size() < kMostBlockRecords;) {
      const std::optional<std::string_view> record = ReadRecord(*reader_);
      if (!record) return true;
      text.AddNotes(notes);
      text.AddRecord(*record, *reader_);
      bytes += record->size();
    }
    return false;
  }

  FileOptions options_;
  FileRequest request_;
  std::function<void(const CacheBlock&)> keep_;
  std::unique_ptr<RecordReader> reader_;
  std::vector<Text> texts_;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<BlockSource> ParseBlocks(const FileRequest& request, size_t slots,
                                         std::function<void(const CacheBlock&)> keep) {
  return std::make_unique<ParsedBlocks>(request, slots, std::move(keep));
}

}  // namespace hedgerow
