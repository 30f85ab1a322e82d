#pragma once

#include <memory>
#include <vector>

#include "framework/cuda/table_store.h"
#include "framework/gpu/backend.h"
#include "framework/gpu/gpu_rows.h"

namespace hedgerow {

// A table as GPU kernels see it. Its calls match Table's, take distinct keys, and only queue work.
class GpuTable final : public TableMirror {
 public:
  // The host table must outlive this object.
  GpuTable(Table& host, MirrorOptions options);

  // Use it only for the layout and the options: its rows and its clock may be out of date.
  const Table& host() const { return *host_; }
  const gpu::RowFormat& format() const { return format_; }
  const std::optional<math::RowInit>& initializer() const { return options_.initializer; }
  const TableClock& clock() const { return clock_; }
  const std::vector<GpuTable*>& parts() const { return parts_; }
  void SetDecay(math::DecayClock decay) { clock_.decay = decay; }

  // With `touch`, the rows count as trained today.
  void Find(gpu::Keys keys, bool touch, float** rows) const;

  struct NewRows {
    math::RowInit init;
    math::RandomStream random;
  };
  // `offsets` and `chosen` are as in gpu::Growth. It waits only if the table may have to grow.
  void FindOrInsert(gpu::Keys keys, const int32_t* offsets, const int32_t* chosen,
                    const NewRows& new_rows, float** rows);

  // The rows of keys that are about to change: where the last lookup left them, or else found and
  // marked now, in `scratch`.
  float* const* RowsToChange(const GpuRows& keys, gpu::Array<float*>& scratch) const;

  void ReadWeights(float* const* rows, gpu::Extent extent, float* weights) const;

  void AddPart(TableMirror& part) override { parts_.push_back(static_cast<GpuTable*>(&part)); }
  bool LoadAll() override;
  bool MakeRoom(int64_t keys) override;
  [[noreturn]] void ThrowNoRoom() const override;
  int64_t PassBytes(int64_t keys) const override { return current_->BytesFor(keys + 1, keys); }
  void Build(std::span<const uint64_t> keys) override;
  void EndPass() override;
  void WriteBack() override;
  Occupancy occupancy() override;

 private:
  bool Owns(uint64_t key) const;
  bool Grow(int64_t keys);
  // Waits for the GPU, so that the host's counts are exact.
  gpu::TableCounts ReadCounts();

  Table* host_;
  MirrorOptions options_;
  gpu::Gpu* gpu_;
  gpu::RowFormat format_;
  TableClock clock_;
  gpu::Array<float> initial_state_;
  std::vector<GpuTable*> parts_;

  std::unique_ptr<TableStore> current_;
  std::unique_ptr<TableStore> next_;
  // True while it holds a working set, whose keys all have slots, so that it never grows.
  bool in_working_set_ = false;
  gpu::Array<gpu::TableLevels, gpu::Memory::kPinned> levels_;
  int64_t offered_ = 0;
  // The output of the last FindOrInsert. Earlier outputs may lack the rows that it admitted.
  float* const* newest_rows_ = nullptr;
  int64_t bytes_refused_ = 0;

  gpu::Array<int64_t> slot_scratch_;
  gpu::Array<int32_t> mark_scratch_;
};

}  // namespace hedgerow
