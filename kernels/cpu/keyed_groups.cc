#include <algorithm>
#include <bit>

#include "kernels/cpu/keyed_gemm.h"
#include "kernels/cpu/parallel.h"
#include "kernels/math/hash.h"

namespace hedgerow::cpu {
namespace {

// One field's bags in a block of rows.
struct FieldBags {
  const uint64_t* ids;
  const float* values;
  const int64_t* offsets;
  int64_t fields;

  uint32_t ValueBits(int64_t item) const {
    return values != nullptr ? std::bit_cast<uint32_t>(values[item]) : 0;
  }

  uint64_t Hash(int64_t row) const {
    uint64_t hash = 0;
    for (int64_t item = offsets[row * fields]; item < offsets[row * fields + 1]; ++item) {
      hash = (std::rotl(hash, 32) + ids[item] + ValueBits(item)) * math::kGoldenStride;
    }
    return hash;
  }

  bool Equal(int64_t row, int64_t other) const {
    const int64_t* a = offsets + row * fields;
    const int64_t* b = offsets + other * fields;
    if (a[1] - a[0] != b[1] - b[0]) return false;
    for (int64_t i = a[0], j = b[0]; i < a[1]; ++i, ++j) {
      if (ids[i] != ids[j] || ValueBits(i) != ValueBits(j)) return false;
    }
    return true;
  }
};

// The same where each bag is one id with no value, which needs no branch.
struct FieldIds {
  const uint64_t* ids;
  int64_t fields;

  uint64_t Hash(int64_t row) const { return ids[row * fields] * math::kGoldenStride; }
  bool Equal(int64_t row, int64_t other) const { return ids[row * fields] == ids[other * fields]; }
};

// A slot holds the last row that hashed to it. A row that has lost its slot starts another group,
// which costs a product and changes no sum, and so no choice of ids makes this slow.
template <typename Bags>
void GroupField(const Bags bags, int64_t rows, int32_t* groups) {
  constexpr int64_t kSlotsPerRow = 8;
  int16_t slots[kSlotsPerRow * kKeyedRows];
  const auto bits = std::bit_width(static_cast<uint64_t>(kSlotsPerRow * rows - 1));
  std::fill_n(slots, int64_t{1} << bits, 0);
  int32_t count = 1;
  groups[0] = 0;
  for (int64_t row = 1; row < rows; ++row) {
    int16_t& slot = slots[bags.Hash(row) >> (64 - bits)];
    const auto is_new = static_cast<int32_t>(!bags.Equal(row, slot));
    groups[row] = groups[slot] + is_new * (count - groups[slot]);
    count += is_new;
    slot = static_cast<int16_t>(row);
  }
}

}  // namespace

void GroupBags(const uint64_t* ids, const float* values, const int64_t* offsets, int64_t rows,
               int64_t fields, int32_t* groups) {
  ParallelBlocks(rows, kKeyedRows, [&](int64_t begin, int64_t end) {
    const int64_t* own = offsets + begin * fields;
    int64_t irregular = values != nullptr ? 1 : 0;
    for (int64_t bag = 0; bag < (end - begin) * fields; ++bag) {
      irregular |= own[bag + 1] - own[bag] - 1;
    }
    for (int64_t field = 0; field < fields; ++field) {
      int32_t* out = groups + field * rows + begin;
      if (irregular == 0) {
        GroupField(FieldIds{ids + own[field], fields}, end - begin, out);
      } else {
        GroupField(FieldBags{ids, values, own + field, fields}, end - begin, out);
      }
    }
  });
}

std::vector<ColumnRun> RunsOf(const KeyedColumns& keyed, int64_t m, int64_t k) {
  std::vector<ColumnRun> runs;
  runs.reserve(keyed.fields + 2);
  const auto add = [&](int64_t first, int64_t end, const int32_t* groups) {
    for (; first < end; first += kLongestRun) {
      runs.push_back({first, std::min(kLongestRun, end - first), groups});
    }
  };
  add(0, keyed.first, nullptr);
  int64_t first = keyed.first;
  for (int64_t field = 0; field < keyed.fields; ++field, first += keyed.width) {
    add(first, first + keyed.width, keyed.groups + field * m);
  }
  add(first, k, nullptr);
  return runs;
}

}  // namespace hedgerow::cpu
