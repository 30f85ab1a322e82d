#include "data/decompressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <new>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

class Gzip final : public Decompressor {
 public:
  Gzip() {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  int64_t Decompress(std::string_view& in, std::span<char> out) override {
    // Tapes and block devices pad an archive with zeros.
    if (complete_) in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
    if (complete_ && in.empty()) return 0;
    if (complete_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      Refuse("the gzip data is damaged: ", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    complete_ = status == Z_STREAM_END;
    in.remove_prefix(in.size() - stream_.avail_in);
    return std::ssize(out) - stream_.avail_out;
  }
  bool complete() const override { return complete_; }

 private:
  z_stream stream_{};
  bool complete_ = false;
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMostWindowLog);
  }

  int64_t Decompress(std::string_view& in, std::span<char> out) override {
    if (complete_ && in.empty()) return 0;
    ZSTD_inBuffer source = {in.data(), in.size(), 0};
    ZSTD_outBuffer target = {out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_isError(status) != 0) {
      const ZSTD_ErrorCode error = ZSTD_getErrorCode(status);
      if (error == ZSTD_error_memory_allocation) throw std::bad_alloc();
      Require(error != ZSTD_error_frameParameter_windowTooLarge,
              "the zstd data is damaged, or its window is past the limit of 2^", kMostWindowLog,
              " bytes");
      Refuse("the zstd data is damaged or unsupported: ", ZSTD_getErrorName(status));
    }
    complete_ = status == 0;
    in.remove_prefix(source.pos);
    return static_cast<int64_t>(target.pos);
  }
  bool complete() const override { return complete_; }

 private:
  // The most that `zstd --long` takes. A window uses memory only as the data fills it.
  static constexpr int kMostWindowLog = 31;

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  bool complete_ = false;
};

template <typename Codec>
std::unique_ptr<Decompressor> Make() {
  return std::make_unique<Codec>();
}

struct Magic {
  std::string_view bytes;
  // Null for what cannot be read, which has a complaint instead.
  std::unique_ptr<Decompressor> (*make)() = nullptr;
  std::string_view complaint = {};
  // The bits of the first byte that may be anything.
  char free_bits = 0;

  // Whether the two are the same as far as both go.
  bool Agrees(std::string_view start) const {
    const size_t size = std::min(start.size(), bytes.size());
    return size == 0 || ((start[0] & ~free_bits) == bytes[0] &&
                         start.substr(1, size - 1) == bytes.substr(1, size - 1));
  }
};

constexpr auto kMagics = std::to_array<Magic>({
    {.bytes = "\x1f\x8b", .make = Make<Gzip>},
    {.bytes = "\x28\xb5\x2f\xfd", .make = Make<Zstd>},
    {.bytes = "\x50\x2a\x4d\x18", .make = Make<Zstd>, .free_bits = 0x0f},  // a skippable frame
    {.bytes = "PK\x03\x04", .complaint = "a zip archive or a spreadsheet; give the text in it"},
    {.bytes = "BZh", .complaint = "compressed with bzip2; only gzip and zstd are read"},
    {.bytes = "\xfd\x37zXZ", .complaint = "compressed with xz; only gzip and zstd are read"},
});

}  // namespace

bool MayBeginMagicNumber(std::string_view start) {
  return std::ranges::any_of(kMagics, [&](const Magic& magic) {
    return magic.bytes.size() > start.size() && magic.Agrees(start);
  });
}

std::unique_ptr<Decompressor> DecompressorFor(std::string_view start) {
  for (const Magic& magic : kMagics) {
    if (start.size() < magic.bytes.size() || !magic.Agrees(start)) continue;
    Require(magic.make != nullptr, "the file is ", magic.complaint);
    return magic.make();
  }
  return nullptr;
}

}  // namespace hedgerow
