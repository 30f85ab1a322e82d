#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"
#include "kernels/cuda/groups.h"
#include "kernels/cuda/pool.h"
#include "kernels/cuda/table.h"
#include "kernels/math/ctr.h"

// The kernels of the CTR accessor.
namespace hedgerow::gpu {

// A row of a table, or null, for each key.
struct FoundRows {
  float* const* rows;
  RowFormat format;
  math::DecayStamp now;
};

// A row for each key, with the columns of kernels/math/ctr.h.
struct CtrBatch {
  float* values;
  Extent keys;
  int64_t width;
};

// Writes whole rows, with zeros for the vectors.
void PullHeads(const FoundRows& heads, ctr::Slices slices, ctr::Stamp now, CtrBatch pulled);
void PullVectors(const FoundRows& vectors, CtrBatch pulled);

// Where each id of a batch was seen.
struct Sightings {
  Bags ids_of_fields;
  Bags fields_of_examples;
  const float* labels;
  // For each field of an example, the column of a pushed row that counts it, or 0. Null if there
  // is a single part, and it counts all.
  const int64_t* column_of_field;
};

// Raises a fault with the bits of the first label that is not between 0 and 1.
void CheckClicks(const float* labels, int64_t examples, FaultCell* fault);

struct TallyScratch {
  Array<float> counts;
  GroupScratch groups;
};

// `summed` has the width of a pulled row.
void TallyKeys(const Sightings& sightings, const Groups& groups, const float* summed,
               int64_t summed_width, TallyScratch& scratch, CtrBatch pushed);

// A push to the head. The arrays that concern parts have a run for each, as long as the capacity.
struct HeadPush {
  Keys keys;
  const float* pushed;
  int64_t width;
  int64_t parts;
  ctr::Slices slices;
  ctr::Stamp now;
  ctr::Scoring scoring;
  float threshold;
  float* const* heads;
  float* const* vectors;

  float* scalar_gradient;
  // 1 where the key gets a vector in that part now.
  int32_t* earners;
  // The running count of the vectors that exist.
  int32_t* owners;
  // The first key with impossible counts, and the bits of its shows and then its clicks.
  FaultCell* bad_key;
  FaultCell* bad_counts;
};

void PushHeads(const HeadPush& push);

// The sparse gradient of one part.
struct VectorGradient {
  int32_t* count;
  uint64_t* keys;
  float** rows;
  float* values;
  int64_t width;
};

// After PushHeads: picks the keys that have a vector in the part, in their order.
void TakeVectorGradient(const HeadPush& push, int64_t part, const VectorGradient& out);

// `dropped` is the number of leading columns that the output lacks, 0 or 2.
void CvmRows(const float* x, int64_t rows, int64_t width, int64_t dropped, float* out);
void CvmRowsGrad(const float* out_grad, int64_t rows, int64_t width, int64_t dropped,
                 float* x_grad);

}  // namespace hedgerow::gpu
