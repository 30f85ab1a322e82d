#pragma once

#include <cstdint>
#include <string_view>

#include "framework/variable/variable.h"

namespace hedgerow {

// What happens to a parameter that the program has and the loaded model lacks: it is refused, keeps
// its initializer's values, or is set to zero. In the last two cases a missing table starts empty.
enum class MissingParameter : uint8_t { kFail, kRand, kZero };

// Refuses all but "fail", "rand" and "zero".
MissingParameter ParseMissingParameter(std::string_view name);

// Refuses a missing variable if the strategy is kFail or the variable is static. `lack` starts the
// message.
void RequireMayBeMissing(const Variable& variable, MissingParameter strategy,
                         std::string_view lack);

// Applies the strategy to a missing variable, which must already hold its initial values.
void FillMissing(Variable& variable, MissingParameter strategy);

}  // namespace hedgerow
