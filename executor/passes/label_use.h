#pragma once

#include <cstddef>
#include <optional>

#include "data/schema/model_needs.h"
#include "executor/program/program.h"

namespace hedgerow {

// How many labels the program's declaration of its label variable asks for.
std::optional<size_t> DeclaredLabels(const Program& program);

// For the label with that number, from 0, among `labels`.
LabelUse UseOfLabel(const Program& program, size_t number, size_t labels);

}  // namespace hedgerow
