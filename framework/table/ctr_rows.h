#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/op_desc.h"
#include "framework/table/table.h"
#include "kernels/math/ctr.h"

// The CTR accessor's storage. The head is a table of width 1 that holds each key's scalar weight,
// with its counts as slices of state. Each width of vector has a table of its own, a part of the
// head, with rows only for the keys whose score has reached the threshold. docs/reference/tables.md
// gives the rules.
namespace hedgerow {

// What a program's `ctr` block sets. proto/program.proto has the meanings and the defaults.
struct CtrOptions {
  double nonclk_coeff = 0;
  double click_coeff = 0;
  double embedx_threshold = 0;
  double show_click_decay_rate = 1;
  double delete_threshold = 0;
  int64_t delete_after_unseen_days = 0;
  double base_threshold = 0;
  double delta_threshold = 0;
  int64_t delta_keep_days = 0;

  // The width of every slot's vectors, unless `slot_dims` lists each.
  int64_t embedx_dim = 1;
  std::vector<int64_t> slot_dims = {};
  // A type of "" stands for the default.
  ComponentDesc embedx_initializer = {};
  ComponentDesc embedx_optimizer = {};

  ctr::Scoring scoring() const { return {nonclk_coeff, click_coeff}; }
  float Score(double shows, double clicks) const { return scoring().Of(shows, clicks); }

  // The distinct widths above 0, rising. The head's parts are in this order.
  std::vector<int64_t> PartWidths() const;
};

// The variable that holds the vectors of one width: "emb.vector8".
std::string CtrPartName(std::string_view head, int64_t width);

inline bool IsCtrHead(const Table& table) { return table.options().ctr != nullptr; }

// Gives an empty head its slices of state.
void AddCtrState(Table& head);

// The offsets of the counts in a head's row. They are the same on a GPU, because a single weight is
// padded to one float at any precision.
ctr::Slices CtrSlicesOf(const Table& head);

using CtrCounts = ctr::Counts;

// IsCtrHead and CtrRows::Counts, for a table that was loaded without its program's options.
bool HasCtrCounts(const Table& table);
CtrCounts CtrCountsOf(const Table& head, const float* row);

// Reads and changes the counts in a head's rows, which must not be null. Its constructor looks up
// names, so make one outside the loop over rows. It follows the table's clock, and several threads
// may use it on different rows.
class CtrRows {
 public:
  explicit CtrRows(const Table& head);

  // The row's counts, after applying the decay that it has missed.
  CtrCounts Counts(const float* row) const;
  float Score(const float* row) const;
  // It is 0 in a table that was loaded for scoring, which lacks this slice.
  float DeltaScore(const float* row) const {
    return slices_.delta_score != 0 ? row[slices_.delta_score] : 0;
  }

  // Whether a serving export includes the row, judged by its score and its days unseen.
  bool KeepsForServing(const float* row) const;
  // Whether a serving delta includes the row: an export would, and its delta score is high enough.
  bool IsDueForDelta(const float* row) const;
  // Marks the row as changed, unless its delta score was 0 already.
  void ResetDeltaScore(float* row) const;

  // Adds to the show, the click and the delta score, and returns the row's score.
  // The caller marks the row as changed.
  float Add(float* row, CtrCounts more) const;

 private:
  const Table* head_;
  const CtrOptions* options_;
  ctr::Slices slices_;
};

}  // namespace hedgerow
