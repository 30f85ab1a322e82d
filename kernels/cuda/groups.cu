#include "kernels/cuda/groups.h"

#include <algorithm>
#include <bit>

#include "kernels/cuda/group_tree.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"
#include "kernels/math/hash.h"

namespace hedgerow::gpu {
namespace {

// A scratch hash table finds each key's first position, and a scan numbers those. The table holds
// positions and compares keys through them, so that no key is reserved.

constexpr uint32_t kVacant = UINT32_MAX;

struct PositionTable {
  const uint64_t* ids;
  Extent extent;
  bool padded;
  uint64_t padding;
  uint32_t* slots;
  uint32_t mask;

  // The slot of the id at a position, or -1 if there is no key. A stale read is harmless: a slot
  // keeps its key for good, and its position only falls.
  HEDGEROW_DEVICE int32_t Claim(uint32_t position) const {
    if (position >= extent.Get()) return -1;
    const uint64_t id = ids[position];
    if (padded && id == padding) return -1;
    for (uint32_t slot = static_cast<uint32_t>(math::Mix(id)) & mask;; slot = (slot + 1) & mask) {
      uint32_t held = slots[slot];
      if (held == kVacant) held = CompareAndSwap(slots + slot, kVacant, position);
      if (held != kVacant && ids[held] != id) continue;
      if (held != kVacant && position < held) AtomicMin(slots + slot, position);
      return static_cast<int32_t>(slot);
    }
  }
};

// Gives each id the first position of its key, or -1, and flags those positions.
void FindFirsts(const PositionTable& table, int32_t* firsts, int32_t* flags) {
  const int64_t n = table.extent.capacity;
  CurrentQueue().Fill(table.slots, UINT8_MAX, (int64_t{table.mask} + 1) * int64_t{sizeof kVacant});
  // The first ids are inserted in a launch of their own, and almost surely include the frequent
  // keys. The other occurrences of those keys then only read their slot, and do not all compete to
  // claim it.
  constexpr int64_t kLeaders = 2048;
  for (int64_t begin = 0; begin < n;) {
    const int64_t end = begin == 0 && n > 4 * kLeaders ? kLeaders : n;
    Launch(
        {end - begin}, HEDGEROW_BODY(int64_t i) {
          firsts[begin + i] = table.Claim(static_cast<uint32_t>(begin + i));
        });
    begin = end;
  }
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        if (firsts[i] >= 0) firsts[i] = static_cast<int32_t>(table.slots[firsts[i]]);
        flags[i] = firsts[i] == i ? 1 : 0;
      });
}

// Leaves the positions 0, 1, 2... in `firsts`, and zeros in the offsets.
void NumberKeys(const uint64_t* ids, int64_t n, int32_t* firsts, const int32_t* ranks,
                const UniqueOutput& out) {
  Launch(
      {n + 1}, HEDGEROW_BODY(int64_t i) {
        if (out.offsets != nullptr) out.offsets[i] = 0;
        if (i == n) {
          if (out.count != nullptr) *out.count = n > 0 ? ranks[n - 1] : 0;
          return;
        }
        const int32_t first = firsts[i];
        const int32_t key = first < 0 ? -1 : ranks[first] - 1;
        out.index[i] = key;
        if (first == i) out.keys[key] = ids[i];
        firsts[i] = static_cast<int32_t>(i);
      });
}

// A thread merges the equal keys of several ids, which spares a hot key most of its atomics.
void CountOccurrences(const int32_t* index, int64_t n, int32_t* counts) {
  constexpr int kIds = 8;
  const int64_t threads = (n + kIds - 1) / kIds;
  Launch(
      {threads}, HEDGEROW_BODY(int64_t first) {
        int32_t keys[kIds];
        for (int k = 0; k < kIds; ++k) {
          keys[k] = first + k * threads < n ? index[first + k * threads] : -1;
        }
        for (int k = 0; k < kIds; ++k) {
          int32_t times = 0;
          bool counted = keys[k] < 0;
          for (int other = 0; other < kIds; ++other) {
            times += keys[other] == keys[k] ? 1 : 0;
            counted |= other < k && keys[other] == keys[k];
          }
          if (!counted) AtomicAdd(counts + keys[k], times);
        }
      });
}

// How many of a sorted index are keys. The rest, -1, come last.
HEDGEROW_DEVICE int32_t CountKeyed(const int32_t* sorted, int64_t n) {
  if (sorted[n - 1] >= 0) return static_cast<int32_t>(n);
  int64_t low = 0;
  for (int64_t high = n - 1; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (sorted[middle] >= 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return static_cast<int32_t>(low);
}

void FindStarts(const int32_t* sorted, int64_t n, const int32_t* keys, int32_t* offsets) {
  Launch(
      {n + 1}, HEDGEROW_BODY(int64_t i) {
        if (i >= *keys) offsets[i] = CountKeyed(sorted, n);
        if (i > 0 && i < n && sorted[i] > sorted[i - 1])
          offsets[sorted[i]] = static_cast<int32_t>(i);
      });
}

struct OwnRows {
  const float* rows;
  int64_t width;

  template <int kLanes>
  HEDGEROW_DEVICE Pack<kLanes> At(int32_t /*group*/, int32_t item, int64_t column) const {
    return Load<kLanes>(rows + item * width + column);
  }
};

// One level of the tree: of each `span` of a group's later chunks, sums every `stride`th. The sum
// takes the place of the first, unless it is the group's only one and so joins the result.
void AddLevel(int64_t blocks, int64_t width, int32_t stride, int32_t span,
              const GroupScratch& scratch, float* out) {
  const LaterChunk* chunks = scratch.chunks.data();
  float* partials = scratch.partials.data();
  const int32_t done_below = stride > 1 ? stride : 0;
  if (blocks - 1 <= done_below) return;
  Launch(
      {blocks}, width, HEDGEROW_BODY(int64_t block, int64_t column) {
        const LaterChunk chunk = chunks[block];
        if (chunk.count <= done_below || chunk.number % span != 0) return;
        const int32_t left = chunk.count - chunk.number;
        const int32_t terms = ((left < span ? left : span) + stride - 1) / stride;
        float* first = partials + block * width + column;
        const float sum = SumInOrder<1>(0, terms, [&](int64_t i) {
                            return Load<1>(first + i * stride * width);
                          }).lane[0];
        if (chunk.count <= span) {
          out[chunk.group * width + column] += sum;
        } else {
          *first = sum;
        }
      });
}

}  // namespace

void Unique(const uint64_t* ids, Extent extent, std::optional<uint64_t> padding,
            const UniqueOutput& out, UniqueScratch& scratch) {
  const int64_t n = extent.capacity;
  const uint64_t size = std::min(std::bit_ceil(static_cast<uint64_t>(2 * n)), uint64_t{1} << 31);
  uint32_t* slots = scratch.slots.Reserve(static_cast<int64_t>(size));
  int32_t* firsts = scratch.firsts.Reserve(n);
  int32_t* ranks = scratch.ranks.Reserve(n);
  FindFirsts({ids, extent, padding.has_value(), padding.value_or(0), slots,
              static_cast<uint32_t>(size - 1)},
             firsts, ranks);
  InclusiveSum(ranks, n, ranks);
  NumberKeys(ids, n, firsts, ranks, out);
  if (n == 0 || out.offsets == nullptr) return;
  if (out.order == nullptr) {
    CountOccurrences(out.index, n, out.offsets + 1);
    return InclusiveSum(out.offsets, n + 1, out.offsets);
  }
  // In these bits, -1 is above every key.
  const int bits = 64 - std::countl_zero(static_cast<uint64_t>(n));
  SortPairs(reinterpret_cast<const uint32_t*>(out.index), firsts, n, bits, slots, out.order);
  FindStarts(reinterpret_cast<const int32_t*>(slots), n, ranks + n - 1, out.offsets);
}

void detail::AddLaterChunks(int64_t blocks, int64_t width, const GroupScratch& scratch,
                            float* out) {
  constexpr int32_t kFan = 64;
  AddLevel(blocks, width, 1, kFan, scratch, out);
  AddLevel(blocks, width, kFan, INT32_MAX, scratch, out);
}

void SumGroups(const float* rows, int64_t width, const Groups& groups, GroupScratch& scratch,
               float* out) {
  const auto sum = IsAlignedForWidePacks({rows, out}, {width}) ? SumTermsOfGroups<kWide, OwnRows>
                                                               : SumTermsOfGroups<1, OwnRows>;
  sum({rows, width}, width, groups, scratch, out);
}

}  // namespace hedgerow::gpu
