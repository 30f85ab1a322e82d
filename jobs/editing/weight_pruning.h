#pragma once

#include <span>
#include <string>
#include <vector>

#include "framework/variable/scope.h"
#include "kernels/cpu/function_ref.h"
#include "proto/manifest.pb.h"

// Pruning the parameters of a saved model.
namespace hedgerow {

// The parameters of those names, in order of name; for none, the matrices and tensors of several
// columns that are not static, which leaves out biases and single outputs. Refuses an unknown,
// repeated or static one, and refuses to give none.
std::vector<std::string> ChooseWeights(const proto::Manifest& manifest,
                                       std::vector<std::string> names);

// With one threshold. A sparse parameter loses entries, and any other gets a mask.
void PruneWeights(Scope& scope, std::span<const std::string> names, double ratio);

// Calls `use` while they are so pruned, and then puts the weights back. It is for a scope that is
// only scored, as masks and optimizer state are not restored.
void TryPruning(Scope& scope, std::span<const std::string> names, double ratio,
                FunctionRef<void()> use);

}  // namespace hedgerow
