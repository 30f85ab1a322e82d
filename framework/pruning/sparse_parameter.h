#pragma once

#include <memory>
#include <optional>

#include "framework/tensor/parameter.h"
#include "framework/tensor/sparse_pattern.h"

// Moving a parameter between its dense, CSR and CSC forms. Whatever changes the form must come
// before any kernel is bound to the parameter.
namespace hedgerow {

// The parameter's sparse format, which is empty for a dense one.
std::optional<SparseFormat> FormatOf(const Parameter& parameter);

// All elements in row-major order, caught up with lazy decay. It may share the parameter's memory.
LoDTensor DenseValue(const Parameter& parameter);

// A parameter like `other`, with the same slices of state at their initial values, but in the form
// of `pattern`, which is null for the dense one. Its value is uninitialised.
Parameter BlankLike(const Parameter& other, std::shared_ptr<const SparsePattern> pattern);

// Gives the parameter a pattern of its shape, or makes it dense if `pattern` is null. An element
// that both forms hold keeps its weight and its state. A new element gets the weight 0 and the
// initial state, and is marked as pruned in any mask. State that is kept for each row is replaced
// by its mean, since a sparse parameter has a single row.
void SetPattern(Parameter& parameter, std::shared_ptr<const SparsePattern> pattern);

// Changes the form and no weight. A dense parameter that becomes sparse keeps its nonzeros, and a
// sparse one keeps its entries, even those that are 0.
void SetFormat(Parameter& parameter, std::optional<SparseFormat> format);

// Takes the entries that a mask prunes out of a sparse parameter's pattern, and drops the mask.
void NarrowPatternToMask(Parameter& parameter);

}  // namespace hedgerow
