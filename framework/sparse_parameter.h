#pragma once

#include <memory>
#include <optional>

#include "framework/parameter.h"
#include "framework/sparse_pattern.h"

// Moving a parameter between its dense, CSR and CSC forms. Whatever changes the form must come
// before any kernel is bound to the parameter.
namespace hedgerow {

// Nothing for a dense parameter.
std::optional<SparseFormat> FormatOf(const Parameter& parameter);

// All elements in row-major order, caught up with lazy decay. It may share the parameter's memory.
LoDTensor DenseValue(const Parameter& parameter);

// Gives the parameter a pattern of its shape or, for null, makes it dense. An element that both
// forms hold keeps its weight and its state, and a new one gets 0 and the state's initial value.
// State for each row starts again.
void SetPattern(Parameter& parameter, std::shared_ptr<const SparsePattern> pattern);

// Changes the form and no weight. A dense parameter that becomes sparse keeps its nonzeros, and a
// sparse one keeps its entries, even those that are 0.
void SetFormat(Parameter& parameter, std::optional<SparseFormat> format);

}  // namespace hedgerow
