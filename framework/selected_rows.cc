#include "framework/selected_rows.h"

#include "kernels/cpu/pool.h"

namespace hedgerow {

void SelectedRows::SetKeys(std::span<const uint64_t> keys) {
  keys_.assign(keys.begin(), keys.end());
  values_.Resize({size(), width()});
  locations_.table = nullptr;
}

void SelectedRows::SetKeysLike(const SelectedRows& other) {
  SetKeys(other.keys());
  locations_ = other.locations_;
}

void SelectedRows::Merge(std::span<const uint64_t> keys, const float* values) {
  groups_.Build(keys, std::nullopt);
  SetKeys(groups_.keys());
  cpu::SumGroups({values, width()}, groups_.offsets(), groups_.order(), size(), values_.data());
}

}  // namespace hedgerow
