#include "framework/table/ctr_rows.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr const char* kShow = "ctr.show";
constexpr const char* kClick = "ctr.click";
constexpr const char* kClock = "ctr.clock";
constexpr const char* kClockRest = "ctr.clock_rest";
constexpr const char* kDeltaScore = "ctr.delta_score";

ctr::Stamp StampOf(const Table& head) { return ctr::Stamp::Of(head.clock().log_count_decay); }

}  // namespace

std::vector<int64_t> CtrOptions::PartWidths() const {
  if (slot_dims.empty()) return {embedx_dim};
  std::vector<int64_t> widths = slot_dims;
  std::erase(widths, 0);
  std::ranges::sort(widths);
  widths.erase(std::ranges::unique(widths).begin(), widths.end());
  return widths;
}

std::string CtrPartName(std::string_view head, int64_t width) {
  return StrCat(head, ".vector", width);
}

void AddCtrState(Table& head) {
  for (const char* name : {kShow, kClick, kClock, kClockRest, kDeltaScore}) {
    head.AddState({name, StateSpec::Extent::kPerRow});
  }
}

bool HasCtrCounts(const Table& table) { return table.layout().Has(kShow); }

ctr::Slices CtrSlicesOf(const Table& head) {
  const RowLayout& layout = head.layout();
  return {layout.OffsetOf(kShow), layout.OffsetOf(kClick), layout.OffsetOf(kClock),
          layout.OffsetOf(kClockRest), layout.Has(kDeltaScore) ? layout.OffsetOf(kDeltaScore) : 0};
}

CtrCounts CtrCountsOf(const Table& head, const float* row) {
  return CtrSlicesOf(head).Read(row, StampOf(head));
}

CtrRows::CtrRows(const Table& head)
    : head_(&head), options_(head.options().ctr.get()), slices_(CtrSlicesOf(head)) {
  if (options_ == nullptr) throw Error("the table lacks the settings of its `ctr` block");
}

CtrCounts CtrRows::Counts(const float* row) const { return slices_.Read(row, StampOf(*head_)); }

float CtrRows::Score(const float* row) const {
  const CtrCounts counts = Counts(row);
  return options_->Score(counts.show, counts.click);
}

bool CtrRows::KeepsForServing(const float* row) const {
  return head_->DaysUnseen(StatsOf(row)) <= options_->delta_keep_days &&
         Score(row) >= static_cast<float>(options_->base_threshold);
}

bool CtrRows::IsDueForDelta(const float* row) const {
  return DeltaScore(row) >= static_cast<float>(options_->delta_threshold) && KeepsForServing(row);
}

void CtrRows::ResetDeltaScore(float* row) const {
  if (DeltaScore(row) == 0) return;
  row[slices_.delta_score] = 0;
  head_->MarkChanged(row);
}

float CtrRows::Add(float* row, CtrCounts more) const {
  return slices_.Add(row, more, StampOf(*head_), options_->scoring());
}

}  // namespace hedgerow
