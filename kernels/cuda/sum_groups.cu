#include "kernels/cuda/sum_groups.h"

#include "kernels/cuda/group_tree.h"

namespace hedgerow::gpu {
namespace {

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
