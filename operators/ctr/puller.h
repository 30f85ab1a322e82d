#pragma once

#include <memory>
#include <span>
#include <vector>

#include "operators/ctr/ctr_ports.h"

namespace hedgerow::ctr {

// The part of a lookup that touches the table, which is the operator's first input.
class Puller {
 public:
  void Bind(const KernelContext& context);

  // Gives [S, C, scalar, vector] for distinct keys, which occurred as often as `offsets` says.
  // Unless the run is read-only, counts the keys and admits those that have earned a row.
  void Pull(const KernelContext& context, std::span<const uint64_t> keys, const int32_t* offsets,
            SelectedRows& pulled);

 private:
  std::unique_ptr<CtrRows> counts_;
  uint64_t name_hash_ = 0;
  // For a table that declares no initializer.
  std::unique_ptr<Initializer> zeros_;
  std::vector<float> scalars_;
  RowLocations vectors_;
};

}  // namespace hedgerow::ctr
