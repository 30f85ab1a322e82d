#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "executor/program/program.h"

namespace hedgerow {

// What a program's loss expects of a label.
struct LabelUse {
  enum class Loss : uint8_t { kOther, kBinary, kClasses, kValue };

  Loss loss = Loss::kOther;
  // Of kClasses, where an `fc` layer gives the logits: its size, and its name if it has one.
  std::optional<int64_t> classes = std::nullopt;
  std::string layer = {};
};

// How many labels the program's declaration of its label variable asks for.
std::optional<size_t> DeclaredLabels(const Program& program);

// For the label with that number, from 0, among `labels`.
LabelUse UseOfLabel(const Program& program, size_t number, size_t labels);

}  // namespace hedgerow
