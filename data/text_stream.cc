#include "data/text_stream.h"

#include <cerrno>
#include <utility>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

// From a byte-order mark, which becomes UTF-8's, or from a first character in ASCII.
const char* WideEncodingOf(std::string_view start) {
  if (start.size() < 2) return nullptr;
  if (start.starts_with("\xff\xfe") || (start[0] != 0 && start[1] == 0)) return "UTF-16LE";
  if (start.starts_with("\xfe\xff") || (start[0] == 0 && start[1] != 0)) return "UTF-16BE";
  return nullptr;
}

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
  // So few that all of them fit once they are converted.
  constexpr size_t kMostGrowth = 16;
  pending_.append(out.data(),
                  static_cast<size_t>(bytes_.Read(out.first(out.size() / kMostGrowth))));
  if (!encoding_known_) {
    if (pending_.size() < 2 && !ended()) return 0;
    encoding_known_ = true;
    const char* wide = WideEncodingOf(pending_);
    if (wide == nullptr) {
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

}  // namespace hedgerow
