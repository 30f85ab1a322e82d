#include "data/decompressor.h"

#include <isa-l/igzip_lib.h>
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
  Gzip() { BeginMember(); }

  int64_t Decompress(std::string_view& in, std::span<char> out) override {
    // Tapes and block devices pad an archive with zeros.
    if (complete()) in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
    if (complete() && in.empty()) return 0;
    if (complete()) {
      Require(in[0] == '\x1f', "the gzip data is damaged: other bytes follow its end");
      BeginMember();
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    // isal_inflate would misread a header that comes in pieces.
    int status = has_header_ ? ISAL_DECOMP_OK : isal_read_gzip_header(&state_, &header_);
    has_header_ = status == ISAL_DECOMP_OK;
    if (has_header_) status = isal_inflate(&state_);
    Require(
        status >= 0, "the gzip data is damaged: ",
        status == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match" : "it cannot be decoded");
    in.remove_prefix(in.size() - state_.avail_in);
    return std::ssize(out) - state_.avail_out;
  }
  bool complete() const override { return state_.block_state == ISAL_BLOCK_FINISH; }

 private:
  void BeginMember() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    has_header_ = false;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_header_ = false;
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
