#pragma once

#include <cstddef>
#include <optional>

#include "data/batch.h"
#include "data/schema/model_needs.h"
#include "executor/program/program.h"
#include "framework/op/op_maker.h"

namespace hedgerow {

// How many labels the program's declaration of its label variable asks for.
std::optional<size_t> DeclaredLabels(const Program& program);

// For the label with that number, from 0, among `labels`.
LabelUse UseOfLabel(const Program& program, size_t number, size_t labels);

// Whether it is a last layer whose size and loss follow the label.
inline bool IsLabelHead(const OpMaker& maker) {
  return maker.Has(OpTrait::kFollowsLabel) && maker.Has(OpTrait::kSizeIsWidth);
}

// Whether an operator or an initializer of the program takes what TellLabels gives.
bool ReadsLabelMeans(const Program& program);
// Gives those their attributes, and each table with `counts_labels` its width. Without data, a
// label is binary and has no known mean.
void TellLabels(const std::optional<BatchMeta>& data, Program& program);

}  // namespace hedgerow
