#include "kernels/cpu/text_cells.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/text_cells.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kMaxCells = 64;

// A lane for each cell.
using WordTag = hn::CappedTag<uint64_t, 8>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Words All(uint64_t value) { return hn::Set(WordTag(), value); }

// Calls convert(first, words, sizes) with the first 8 bytes and the size of a vector of cells at a
// time. It returns lanes that are 0 for the usual cells. The last vector overlaps the one before.
template <typename Convert>
HWY_INLINE uint64_t ForCells(const char* text, const int32_t* bounds, int64_t cells,
                             const Convert& convert) {
  const hn::Rebind<int32_t, WordTag> narrow;
  const hn::RebindToSigned<WordTag> wide;
  const auto lanes = static_cast<int64_t>(hn::Lanes(wide));
  // Plain loads, as gather instructions are slower on most processors.
  uint64_t heads[kMaxCells];
#pragma GCC unroll 8
  for (int64_t i = 0; i < cells; ++i)
    std::memcpy(&heads[i], text + 1 + bounds[i], sizeof(uint64_t));
  uint64_t unusual = 0;
  for (int64_t at = 0; at < cells; at += lanes) {
    const int64_t first = std::min(at, cells - lanes);
    const auto begin =
        hn::Add(hn::PromoteTo(wide, hn::LoadU(narrow, bounds + first)), hn::Set(wide, 1));
    const auto end = hn::PromoteTo(wide, hn::LoadU(narrow, bounds + first + 1));
    const Words words = hn::LoadU(WordTag(), heads + first);
    const Words faults = convert(first, words, hn::BitCast(WordTag(), hn::Sub(end, begin)));
    const auto usual = hn::Eq(faults, All(0));
    if (HWY_UNLIKELY(!hn::AllTrue(WordTag(), usual))) {
      uint64_t bits = 0;
      hn::StoreMaskBits(WordTag(), hn::Not(usual), reinterpret_cast<uint8_t*>(&bits));
      unusual |= bits << first;
    }
  }
  return unusual;
}

// Each lane holds 8 digits, one in a byte, the most significant lowest.
HWY_INLINE Words JoinDigits(Words x) {
  const Words tens = hn::Add(hn::ShiftLeft<3>(x), hn::Add(x, x));
  x = hn::And(hn::Add(tens, hn::ShiftRight<8>(x)), All(0x00ff00ff00ff00ff));
  x = hn::And(hn::Add(hn::Mul(x, All(100)), hn::ShiftRight<16>(x)), All(0x0000ffff0000ffff));
  return hn::Add(hn::Mul(x, All(10000)), hn::ShiftRight<32>(x));
}

// XXH3-64 of 8 bytes. The library has no form that takes many inputs at once.
HWY_INLINE Words HashWords(Words words, Words salts) {
  const Words prime = All(0x9fb21c651e98df25);
  Words x = hn::Xor(hn::RotateRight<32>(words), salts);
  x = hn::Mul(hn::Xor(x, hn::Xor(hn::RotateRight<15>(x), hn::RotateRight<40>(x))), prime);
  x = hn::Mul(hn::Xor(x, hn::Add(hn::ShiftRight<35>(x), All(8))), prime);
  return hn::Xor(x, hn::ShiftRight<28>(x));
}

}  // namespace

uint64_t ParseDigitCellsRun(const char* text, const int32_t* bounds, int64_t cells, float* values) {
  return ForCells(text, bounds, cells, [=](int64_t first, Words words, Words sizes) HWY_ATTR {
    // Shifting drops the bytes past the end and leaves leading zeros. It takes two shifts, as one
    // by 64 bits is undefined.
    const Words spare_bytes = hn::Sub(All(8), sizes);
    const Words half_shift = hn::And(hn::ShiftLeft<2>(spare_bytes), All(63));
    const Words digits =
        hn::Shl(hn::Shl(hn::Xor(words, All(0x3030303030303030)), half_shift), half_shift);
    const auto numbers = hn::TruncateTo(hn::Rebind<uint32_t, WordTag>(), JoinDigits(digits));
    const hn::Rebind<float, WordTag> floats;
    const auto signed_numbers = hn::BitCast(hn::Rebind<int32_t, WordTag>(), numbers);
    hn::StoreU(hn::ConvertTo(floats, signed_numbers), floats, values + first);
    // Bytes above 9 and a negative number of spare bytes both have high bits set.
    const Words above_nine = hn::Or(digits, hn::Add(digits, All(0x0606060606060606)));
    return hn::And(hn::Or(above_nine, spare_bytes), All(0xf0f0f0f0f0f0f0f0));
  });
}

uint64_t HashWordCellsRun(const char* text, const int32_t* bounds, int64_t cells,
                          const uint64_t* salts, const uint64_t* empty_keys, uint64_t* keys) {
  return ForCells(text, bounds, cells, [=](int64_t first, Words words, Words sizes) HWY_ATTR {
    const Words hashes = HashWords(words, hn::LoadU(WordTag(), salts + first));
    const Words if_empty = hn::LoadU(WordTag(), empty_keys + first);
    const auto is_empty = hn::Eq(sizes, All(0));
    hn::StoreU(hn::IfThenElse(is_empty, if_empty, hashes), WordTag(), keys + first);
    const Words plain = hn::AndNot(words, hn::Or(hn::ShiftLeft<1>(words), hn::ShiftLeft<3>(words)));
    const Words marks = hn::AndNot(plain, All(0x8080808080808080));
    return hn::IfThenZeroElse(is_empty, hn::Or(marks, hn::Xor(sizes, All(8))));
  });
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(ParseDigitCellsRun);
HWY_EXPORT(HashWordCellsRun);

uint64_t ParseDigitCells(const char* text, const int32_t* bounds, int64_t cells, float* values) {
  return HWY_DYNAMIC_DISPATCH(ParseDigitCellsRun)(text, bounds, cells, values);
}

uint64_t WordSalt(uint64_t namespace_hash) {
  constexpr uint64_t kFoldedSecret = 0xc73ab174c5ecd5a2;  // two words of XXH3's default secret
  const uint64_t swapped = std::byteswap(static_cast<uint32_t>(namespace_hash));
  return kFoldedSecret - (namespace_hash ^ (swapped << 32));
}

uint64_t HashWordCells(const char* text, const int32_t* bounds, int64_t cells,
                       const uint64_t* salts, const uint64_t* empty_keys, uint64_t* keys) {
  return HWY_DYNAMIC_DISPATCH(HashWordCellsRun)(text, bounds, cells, salts, empty_keys, keys);
}

}  // namespace hedgerow::cpu
#endif
