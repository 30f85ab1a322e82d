#include "framework/variable/selected_rows.h"

#include "kernels/cpu/pool.h"

namespace hedgerow {

void SelectedRows::MakeRoom() {
  values_.Resize({size(), width()});
  has_values_ = true;
}

void SelectedRows::SetOnlyKeys(std::span<const uint64_t> keys) {
  keys_.assign(keys.begin(), keys.end());
  key_owner_ = nullptr;
  has_values_ = false;
  locations_.table = nullptr;
}

void SelectedRows::SetKeys(std::span<const uint64_t> keys) {
  SetOnlyKeys(keys);
  MakeRoom();
}

void SelectedRows::SetKeysLike(const SelectedRows& other) {
  SetKeys(other.keys());
  locations_ = other.locations();
}

void SelectedRows::BorrowKeys(const SelectedRows& other) {
  key_owner_ = &other.key_owner();
  MakeRoom();
}

void SelectedRows::Defer(const SelectedRows& other, Deferred values) {
  key_owner_ = &other.key_owner();
  has_values_ = false;
  deferred_ = std::move(values);
}

void SelectedRows::Merge(std::span<const uint64_t> keys, const float* values) {
  groups_.Build(keys, std::nullopt);
  SetKeys(groups_.keys());
  cpu::SumGroups({values, width()}, groups_.offsets(), groups_.order(), size(), values_.data());
}

}  // namespace hedgerow
