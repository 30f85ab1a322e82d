#pragma once

#include <cstdint>
#include <string_view>

#include "framework/variable/variable.h"

namespace hedgerow {

// What a parameter gets that a program has and a loaded model lacks: a refusal, the values of its
// initializer, or zeros. Under the last two a table starts empty.
enum class MissingParameter : uint8_t { kFail, kRand, kZero };

// Refuses all but "fail", "rand" and "zero".
MissingParameter ParseMissingParameter(std::string_view name);

// Refuses under kFail, and a static variable always. `lack` starts the message.
void RequireMayBeMissing(const Variable& variable, MissingParameter strategy,
                         std::string_view lack);

// The variable has its initial values.
void FillMissing(Variable& variable, MissingParameter strategy);

}  // namespace hedgerow
