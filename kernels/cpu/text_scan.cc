#include "kernels/cpu/text_scan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cpu/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/text_scan.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Bit i is set where text[i] == byte, for 64 bytes.
HWY_INLINE uint64_t MatchBits(const char* text, char byte) {
  const hn::CappedTag<uint8_t, 64> tag;
  const auto wanted = hn::Set(tag, static_cast<uint8_t>(byte));
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text) + at);
    uint64_t part = 0;
    hn::StoreMaskBits(tag, hn::Eq(bytes, wanted), reinterpret_cast<uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

}  // namespace

int64_t FindSeparatorsRun(const char* text, int64_t size, char separator, int64_t limit,
                          int32_t* positions) {
  const hn::CappedTag<int32_t, 8> tag;
  auto base = hn::Zero(tag);
  int64_t found = 0;
  for (int64_t at = 0; at < size; at += 64) {
    uint64_t bits = MatchBits(text + at, separator);
    if (size - at < 64) bits &= (uint64_t{1} << (size - at)) - 1;
    if (found >= limit) {
      found += std::popcount(bits);
      continue;
    }
    // Eight positions for every eight bytes, surplus included, so that no branch depends on them.
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8) {
      const auto eight = static_cast<uint8_t>(bits >> shift);
      for (size_t i = 0; i < 8; i += hn::Lanes(tag)) {
        hn::StoreU(hn::Add(hn::LoadU(tag, &kSetBits[eight][i]), base), tag, positions + found + i);
      }
      base = hn::Add(base, hn::Set(tag, 8));
      found += std::popcount(eight);
    }
  }
  return found;
}

int64_t FindUnusualByteRun(const char* text, int64_t size) {
  const hn::CappedTag<int8_t, 64> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  for (int64_t at = 0; at < size; at += lanes) {
    // Signed, so bytes past ASCII are below '#' too.
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const int8_t*>(text) + at);
    const auto layout =
        hn::Or(hn::Eq(bytes, hn::Set(tag, '\t')), hn::Eq(bytes, hn::Set(tag, '\n')));
    const auto unusual = hn::AndNot(layout, hn::Lt(bytes, hn::Set(tag, '#')));
    if (!hn::AllFalse(tag, unusual))
      return std::min<int64_t>(size, at + hn::FindFirstTrue(tag, unusual));
  }
  return size;
}

TextCensus TakeCensusRun(const char* text, int64_t size) {
  const hn::CappedTag<int8_t, 64> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  TextCensus census;
  const auto add = [&](const char* from) HWY_ATTR {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const int8_t*>(from));
    const auto others =
        hn::AndNot(hn::Eq(bytes, hn::Set(tag, '\t')), hn::Lt(bytes, hn::Set(tag, ' ')));
    census.printable_ascii &= hn::AllFalse(tag, others);
    census.quotes += static_cast<int64_t>(hn::CountTrue(tag, hn::Eq(bytes, hn::Set(tag, '"'))));
  };
  int64_t at = 0;
  for (; at + lanes <= size; at += lanes) add(text + at);
  std::array<char, 64> last{};
  last.fill(' ');
  std::copy_n(text + at, std::clamp<int64_t>(size - at, 0, lanes), last.begin());
  add(last.data());
  return census;
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(FindSeparatorsRun);
HWY_EXPORT(FindUnusualByteRun);
HWY_EXPORT(TakeCensusRun);

TextCensus TakeCensus(const char* text, int64_t size) {
  return HWY_DYNAMIC_DISPATCH(TakeCensusRun)(text, size);
}

int64_t FindSeparators(const char* text, int64_t size, char separator, int64_t limit,
                       int32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(FindSeparatorsRun)(text, size, separator, limit, positions);
}

int64_t FindUnusualByte(const char* text, int64_t size) {
  return HWY_DYNAMIC_DISPATCH(FindUnusualByteRun)(text, size);
}

}  // namespace hedgerow::cpu
#endif
