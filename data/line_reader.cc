#include "data/line_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "data/file_list.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

// The encoding that a byte-order mark names, or null for UTF-8. The mark is converted with the
// text.
const char* MarkedEncoding(std::string_view start) {
  if (start.starts_with("\xff\xfe")) return "UTF-16LE";
  if (start.starts_with("\xfe\xff")) return "UTF-16BE";
  return nullptr;
}

constexpr int64_t kPieceBytes = 65536;
// Few enough to stay in the second-level cache from the read to the search.
constexpr int64_t kMostReadBytes = 16 * kPieceBytes;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

TextStream::TextStream(std::unique_ptr<ReadableFile> file, const std::string& encoding,
                       ContentMeter* meter)
    : bytes_(std::move(file), meter) {
  if (!encoding.empty()) ConvertFrom(encoding);
}

void TextStream::ConvertFrom(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  Require(reinterpret_cast<intptr_t>(converter) != -1, "the encoding ", Quoted{encoding},
          " is unknown; `iconv -l` lists those that are known");
  converter_.reset(converter);
  encoding_ = encoding;
  encoding_known_ = true;
}

int64_t TextStream::Read(std::span<char> out) {
  if (encoding_known_ && !converter_) return bytes_.Read(out);
  // Reads so few bytes that they all fit in `out` once they are converted.
  constexpr size_t kMostGrowth = 16;
  pending_.append(out.data(),
                  static_cast<size_t>(bytes_.Read(out.first(out.size() / kMostGrowth))));
  if (!encoding_known_) {
    if (pending_.size() < 2 && !ended()) return 0;
    encoding_known_ = true;
    const char* wide = MarkedEncoding(pending_);
    if (wide == nullptr) {
      // Refusing here keeps --max_bad_lines from skipping such a file line by line.
      Require(pending_.size() < 2 || (pending_[0] == 0) == (pending_[1] == 0), name(),
              ": the text has a zero byte at its start, and no byte-order mark; if it is UTF-16, "
              "give --encoding=UTF-16LE or UTF-16BE");
      return static_cast<int64_t>(std::exchange(pending_, {}).copy(out.data(), out.size()));
    }
    ConvertFrom(wide);
  }
  return Convert(out);
}

int64_t TextStream::Convert(std::span<char> out) {
  char* from = pending_.data();
  size_t from_left = pending_.size();
  char* to = out.data();
  size_t to_left = out.size();
  const bool failed = iconv(converter_.get(), &from, &from_left, &to, &to_left) == SIZE_MAX;
  converted_ += from - pending_.data();
  Require(!failed || errno == EINVAL, name(), ": the text is not ", encoding_, " at byte ",
          converted_ + 1);
  pending_.erase(0, pending_.size() - from_left);
  Require(!ended() || pending_.empty(), name(), ": the ", encoding_,
          " text ends within a character; the file is truncated");
  return to - out.data();
}

LineReader::LineReader(FileSystem& file_system, const std::string& path, int64_t max_line_bytes)
    : LineReader(OpenDataFile(file_system, {path, std::nullopt}, Access::kRead), "",
                 max_line_bytes) {}

LineReader::LineReader(std::unique_ptr<ReadableFile> file, const std::string& encoding,
                       int64_t max_line_bytes, ContentMeter* meter)
    : bytes_(std::move(file), encoding, meter),
      max_line_bytes_(max_line_bytes),
      blocks_{std::make_shared<std::vector<char>>()} {}

int64_t LineReader::Find(char byte, int64_t from, int64_t to) const {
  const size_t at = std::string_view(text_, to).find(byte, from);
  return at == std::string_view::npos ? end_ : static_cast<int64_t>(at);
}

int64_t LineReader::NextLineFeed() {
  for (; piece_ < pieces_.size(); ++piece_, line_feed_in_piece_ = 0) {
    const std::vector<int64_t>& line_feeds = pieces_[piece_].line_feeds;
    for (; line_feed_in_piece_ < line_feeds.size(); ++line_feed_in_piece_) {
      if (line_feeds[line_feed_in_piece_] >= begin_) return line_feeds[line_feed_in_piece_];
    }
  }
  return end_;
}

std::optional<std::string_view> LineReader::Take() {
  if (after_carriage_return_ && begin_ < end_) {
    after_carriage_return_ = false;
    if (text_[begin_] == '\n') ++begin_;
  }
  if (line_feed_ < begin_) line_feed_ = NextLineFeed();
  if (carriage_return_ < begin_) carriage_return_ = Find('\r', begin_, end_);
  const int64_t line_end = std::min(line_feed_, carriage_return_);
  if (line_end - begin_ > max_line_bytes_) {
    Refuse(name(), ":", line_number_ + 1, ": the line is longer than the limit of ",
           max_line_bytes_, " bytes");
  }
  if (line_end == end_ && (!ended() || begin_ == end_)) return std::nullopt;

  std::string_view line(text_ + begin_, line_end - begin_);
  after_carriage_return_ = carriage_return_ < line_feed_;
  begin_ = std::min(line_end + 1, end_);
  ++line_number_;
  // On any line, as files may have been joined.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

LineRun LineReader::TakeRun(int64_t most, FunctionRef<bool(std::string_view)> wanted) {
  // Without a whole line, a long one would be searched for quotes after each read.
  if (after_carriage_return_ || line_feed_ == end_) return {};
  if (carriage_return_ < begin_) carriage_return_ = Find('\r', begin_, end_);
  if (quote_ < begin_) quote_ = Find('"', begin_, end_);
  const int64_t first = begin_;
  run_ends_.clear();
  while (std::ssize(run_ends_) < most) {
    if (line_feed_ < begin_) line_feed_ = NextLineFeed();
    const std::string_view line(text_ + begin_, line_feed_ - begin_);
    if (line_feed_ >= std::min(carriage_return_, quote_) || std::ssize(line) > max_line_bytes_ ||
        line.starts_with(kByteOrderMark) || !wanted(line)) {
      break;
    }
    run_ends_.push_back(line_feed_ - first);
    begin_ = line_feed_ + 1;
  }
  const int64_t lines = std::ssize(run_ends_);
  const int64_t bytes = begin_ - first;
  line_number_ += lines;
  if (lines > 0) bytes_wanted_ = std::min(most - lines, kMostReadBytes) * bytes / lines;
  // A short run is better copied than left to hold a whole block.
  const bool lends = 4 * bytes >= std::ssize(*blocks_.front());
  return {{text_ + first, text_ + begin_}, run_ends_, lends ? blocks_.front() : nullptr};
}

void LineReader::Refill() {
  const int64_t kept = end_ - begin_;
  // The margin spares most runs a second read.
  const int64_t bytes =
      std::clamp(std::exchange(bytes_wanted_, 0) * 33 / 32, kPieceBytes, kMostReadBytes);
  MakeRoom(bytes);
  end_ += bytes_.Read({text_ + kept, text_ + kept + bytes});
  Index(kept);
}

void LineReader::MakeRoom(int64_t bytes) {
  auto free =
      std::ranges::find_if(blocks_, [](const auto& block) { return block.use_count() == 1; });
  if (free == blocks_.end()) free = blocks_.insert(free, std::make_shared<std::vector<char>>());
  const std::vector<char>& old = *blocks_.front();
  std::iter_swap(blocks_.begin(), free);
  std::vector<char>& block = *blocks_.front();
  const int64_t kept = end_ - begin_;
  block.resize(std::max(std::ssize(block), kept + bytes + cpu::kTextPadding));
  text_ = block.data();
  if (kept > 0 && text_ != &old[begin_]) std::memmove(text_, &old[begin_], kept);
  quote_ -= begin_;
  begin_ = 0;
  end_ = kept;
}

void LineReader::Index(int64_t from) {
  const int64_t count = cpu::BlockCount(end_ - from, kPieceBytes);
  pieces_.resize(std::max(std::ssize(pieces_), count));
  for (Piece& piece : pieces_) piece.line_feeds.clear();
  cpu::ParallelFor(count, [&](int64_t index) {
    const int64_t begin = from + index * kPieceBytes;
    const int64_t end = std::min(begin + kPieceBytes, end_);
    Piece& piece = pieces_[index];
    for (int64_t at = Find('\n', begin, end); at < end; at = Find('\n', at + 1, end))
      piece.line_feeds.push_back(at);
    piece.carriage_return = Find('\r', begin, end);
    piece.quote = Find('"', begin, end);
  });
  piece_ = 0;
  line_feed_in_piece_ = 0;
  line_feed_ = NextLineFeed();
  carriage_return_ = end_;
  // Otherwise the bytes that were kept have a quote, or have not been searched for one.
  if (quote_ == from) quote_ = end_;
  for (const Piece& piece : std::span(pieces_).first(count)) {
    carriage_return_ = std::min(carriage_return_, piece.carriage_return);
    quote_ = std::min(quote_, piece.quote);
  }
}

}  // namespace hedgerow
