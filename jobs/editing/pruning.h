#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/table/table.h"
#include "framework/variable/variable.h"
#include "kernels/cpu/function_ref.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// What a key needs to stay in its table. A row's magnitude is the L2 norm of the weights that a
// lookup would read, in the table and in its parts.
struct RowLimits {
  // Occurrences in training. This one applies to waiting keys too, but not to rows whose count is
  // unknown.
  int64_t min_count = 0;
  double min_magnitude = 0;
  // Of the rows that pass the other two, those of the largest magnitudes stay. The lower unsigned
  // key wins a tie.
  std::optional<int64_t> max_rows = std::nullopt;
};

Removal PruneRows(Table& table, const RowLimits& limits);

// The parameters of those names, in order of name; for none, the matrices and tensors of several
// columns that are not static, which leaves out biases and single outputs. Refuses an unknown,
// repeated or static one, and a model with nothing to prune.
std::vector<std::string> ChooseWeights(const proto::Manifest& manifest,
                                       std::vector<std::string> names);

// Prunes them with one threshold. A sparse parameter loses entries, and any other gets a mask.
void PruneWeights(Scope& scope, std::span<const std::string> names, double ratio);

// Calls `use` while they are so pruned, and then puts the weights back. It is for a scope that is
// only scored, as masks and optimizer state are not restored.
void TryPruning(Scope& scope, std::span<const std::string> names, double ratio,
                FunctionRef<void()> use);

}  // namespace hedgerow
