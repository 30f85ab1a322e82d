#include "kernels/cuda/ctr.h"

#include <bit>

#include "kernels/cuda/fault.h"
#include "kernels/cuda/group_tree.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

HEDGEROW_DEVICE float CurrentWeight(const FoundRows& found, const float* row, int64_t column) {
  float weight = row[column];
  const int64_t stamp = found.format.decay_offset;
  if (stamp != 0) math::CatchUp(&weight, 1, row + stamp, found.now, &weight);
  return weight;
}

// An id's show, its click, and its show in each part.
struct SightingTerms {
  Sightings of;
  int64_t first_part_column;

  template <int kLanes>
  HEDGEROW_DEVICE Pack<kLanes> At(int32_t /*group*/, int32_t id, int64_t column) const {
    const int64_t field = of.ids_of_fields.BagOf(id);
    const int64_t example = of.fields_of_examples.BagOf(field);
    const float click = of.labels[example];
    const bool shown = column == ctr::kShow || of.column_of_field == nullptr ||
                       of.column_of_field[field - of.fields_of_examples.Begin(example)] ==
                           first_part_column + column - ctr::kScalar;
    return {column == ctr::kClick ? click : static_cast<float>(shown)};
  }
};

// Returns the part in which the key earns a vector unless it has one, or -1.
HEDGEROW_DEVICE int64_t PushHead(const HeadPush& push, int64_t j) {
  const float* pushed = push.pushed + j * push.width;
  const ctr::Counts more{pushed[ctr::kShow], pushed[ctr::kClick]};
  if (IsFirstBad(j,
                 [&](int64_t i) { return !ctr::HasValidCounts(push.pushed + i * push.width); })) {
    push.bad_key->Raise(push.keys.keys[j]);
    push.bad_counts->Raise(std::bit_cast<uint64_t>(more));
  }
  push.scalar_gradient[j] = ctr::MeanGradient(pushed, ctr::kScalar);
  const bool earns = push.heads[j] != nullptr &&
                     push.slices.Add(push.heads[j], more, push.now, push.scoring) >= push.threshold;
  return earns ? ctr::PartToEarn(pushed + push.width - push.parts, push.parts) : -1;
}

}  // namespace

void PullHeads(const FoundRows& heads, ctr::Slices slices, ctr::Stamp now, CtrBatch pulled) {
  Launch(
      pulled.keys, pulled.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        const float* row = column < ctr::kVector ? heads.rows[j] : nullptr;
        float value = 0;
        if (row != nullptr && column == ctr::kScalar) {
          value = CurrentWeight(heads, row, 0);
        } else if (row != nullptr) {
          const ctr::Counts counts = slices.Read(row, now);
          value = column == ctr::kShow ? counts.show : counts.click;
        }
        pulled.values[j * pulled.width + column] = value;
      });
}

void PullVectors(const FoundRows& vectors, CtrBatch pulled) {
  Launch(
      pulled.keys, vectors.format.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        if (const float* row = vectors.rows[j]) {
          pulled.values[j * pulled.width + ctr::kVector + column] =
              CurrentWeight(vectors, row, column);
        }
      });
}

void CheckClicks(const float* labels, int64_t examples, FaultCell* fault) {
  Launch(
      {examples}, HEDGEROW_BODY(int64_t example) {
        if (IsFirstBad(example, [&](int64_t i) { return !ctr::IsClick(labels[i]); })) {
          fault->Raise(std::bit_cast<uint32_t>(labels[example]));
        }
      });
}

void TallyKeys(const Sightings& sightings, const Groups& groups, const float* summed,
               int64_t summed_width, TallyScratch& scratch, CtrBatch pushed) {
  const int64_t gradients = summed_width - ctr::kScalar;
  const int64_t width = pushed.width - gradients;
  float* counts = scratch.counts.Reserve(pushed.keys.capacity * width);
  SumTermsOfGroups<1>(SightingTerms{sightings, summed_width}, width, groups, scratch.groups,
                      counts);
  Launch(
      pushed.keys, pushed.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        const int64_t counted = column < ctr::kScalar ? column : column - gradients;
        pushed.values[j * pushed.width + column] = column >= ctr::kScalar && column < summed_width
                                                       ? summed[j * summed_width + column]
                                                       : counts[j * width + counted];
      });
}

void PushHeads(const HeadPush& push) {
  const int64_t capacity = push.keys.extent.capacity;
  Launch(
      {capacity}, HEDGEROW_BODY(int64_t j) {
        const bool is_key = j < push.keys.extent.Get();
        int64_t earned = is_key ? PushHead(push, j) : -1;
        for (int64_t part = 0; part < push.parts; ++part) {
          const bool owns = is_key && push.vectors[part * capacity + j] != nullptr;
          push.owners[part * capacity + j] = owns ? 1 : 0;
          if (owns) earned = -1;
        }
        for (int64_t part = 0; part < push.parts; ++part) {
          push.earners[part * capacity + j] = part == earned ? 1 : 0;
        }
      });
  InclusiveSum(push.owners, push.parts * capacity, push.owners);
}

void TakeVectorGradient(const HeadPush& push, int64_t part, const VectorGradient& out) {
  const int64_t capacity = push.keys.extent.capacity;
  const int64_t first = part * capacity;
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        const int32_t before = first > 0 ? push.owners[first - 1] : 0;
        *out.count = capacity > 0 ? push.owners[first + capacity - 1] - before : 0;
      });
  Launch(
      push.keys.extent, out.width, HEDGEROW_BODY(int64_t j, int64_t column) {
        float* row = push.vectors[first + j];
        if (row == nullptr) return;
        const int64_t place = push.owners[first + j] - (first > 0 ? push.owners[first - 1] : 0) - 1;
        out.values[place * out.width + column] =
            ctr::MeanGradient(push.pushed + j * push.width, ctr::kVector + column);
        if (column != 0) return;
        out.keys[place] = push.keys.keys[j];
        out.rows[place] = row;
      });
}

void CvmRows(const float* x, int64_t rows, int64_t width, int64_t dropped, float* out) {
  Launch(
      {rows}, width - dropped, HEDGEROW_BODY(int64_t i, int64_t column) {
        out[i * (width - dropped) + column] = ctr::CvmColumn(x + i * width, dropped + column);
      });
}

void CvmRowsGrad(const float* out_grad, int64_t rows, int64_t width, int64_t dropped,
                 float* x_grad) {
  Launch(
      {rows}, width, HEDGEROW_BODY(int64_t i, int64_t column) {
        x_grad[i * width + column] =
            column < ctr::kScalar ? 0 : out_grad[i * (width - dropped) + column - dropped];
      });
}

}  // namespace hedgerow::gpu
