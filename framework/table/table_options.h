#pragma once

#include <cstdint>
#include <memory>

#include "kernels/math/admission.h"

namespace hedgerow {

struct CtrOptions;

// Which keys a table over its budget gives up first: those longest unseen, those seen least often,
// or those with the lowest score under the CTR accessor.
enum class EvictBy : uint8_t { kAge, kCount, kScore };

// Which keys a table holds, where the ranks of a job each hold some: an equal range of the hash,
// which is a run of whole shards.
struct KeyShare {
  int rank = 0;
  int ranks = 1;
};

// What a program's `table` block sets. A limit of 0 is none.
struct TableOptions {
  int64_t shards = 64;
  math::Admission admission = {};
  // The end of a day removes the keys unseen for this many days.
  int64_t shrink_days = 0;
  int64_t max_keys = 0;
  int64_t max_bytes = 0;
  EvictBy evict_by = EvictBy::kAge;
  // Null unless the rows follow the CTR accessor.
  std::shared_ptr<const CtrOptions> ctr = nullptr;
  // From `param`: no lookup, day or budget changes the table.
  bool is_static = false;
  // Its `ranks` divides `shards`.
  KeyShare share = {};
  bool counts_labels = false;
};

}  // namespace hedgerow
