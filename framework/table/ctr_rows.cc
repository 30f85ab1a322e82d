#include "framework/table/ctr_rows.h"

#include <algorithm>
#include <cmath>

#include "framework/error.h"

namespace hedgerow {
namespace {

constexpr const char* kShow = "ctr.show";
constexpr const char* kClick = "ctr.click";
constexpr const char* kClock = "ctr.clock";
constexpr const char* kClockRest = "ctr.clock_rest";
constexpr const char* kDeltaScore = "ctr.delta_score";

// A reading of TableClock::log_count_decay. After some years, one float would blur a day's decay in
// its sixth digit.
struct Stamp {
  float clock;
  float rest;

  static Stamp Of(const Table& head) {
    const double reading = head.clock().log_count_decay;
    const auto clock = static_cast<float>(reading);
    return {clock, static_cast<float>(reading - clock)};
  }
  double reading() const { return double{clock} + rest; }
};

CtrCounts CatchUp(const Table& head, CtrCounts stored, Stamp then) {
  const double missed = Stamp::Of(head).reading() - then.reading();
  if (missed >= 0) return stored;
  const double decay = std::exp(missed);
  return {static_cast<float>(stored.show * decay), static_cast<float>(stored.click * decay)};
}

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

CtrCounts CtrCountsOf(const Table& head, const float* row) {
  const auto slice = [&](const char* name) { return row[head.layout().OffsetOf(name)]; };
  return CatchUp(head, {slice(kShow), slice(kClick)}, {slice(kClock), slice(kClockRest)});
}

CtrRows::CtrRows(const Table& head)
    : head_(&head),
      options_(head.options().ctr.get()),
      show_(head.layout().OffsetOf(kShow)),
      click_(head.layout().OffsetOf(kClick)),
      clock_(head.layout().OffsetOf(kClock)),
      clock_rest_(head.layout().OffsetOf(kClockRest)),
      delta_score_(head.layout().Has(kDeltaScore) ? head.layout().OffsetOf(kDeltaScore) : 0) {
  if (options_ == nullptr) throw Error("the table lacks the settings of its `ctr` block");
}

CtrCounts CtrRows::Counts(const float* row) const {
  return CatchUp(*head_, {row[show_], row[click_]}, {row[clock_], row[clock_rest_]});
}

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
  row[delta_score_] = 0;
  head_->MarkChanged(row);
}

float CtrRows::Add(float* row, CtrCounts more) const {
  const CtrCounts counts = Counts(row);
  const Stamp now = Stamp::Of(*head_);
  row[show_] = counts.show + more.show;
  row[click_] = counts.click + more.click;
  row[clock_] = now.clock;
  row[clock_rest_] = now.rest;
  if (delta_score_ != 0) row[delta_score_] += options_->Score(more.show, more.click);
  return options_->Score(row[show_], row[click_]);
}

}  // namespace hedgerow
