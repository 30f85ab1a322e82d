#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Gives `write` the rows [first_row, first_row + rows) of an endless Criteo-shaped log, in order,
// as runs of whole lines. A row depends only on the seed and its number. The labels of every seed
// come from the same planted factorization machine, so one log can test a model of another.
void WriteSyntheticLog(uint64_t seed, int64_t first_row, int64_t rows,
                       FunctionRef<void(std::string_view)> write);

// Whether the first line is one of such a log, of any seed.
bool BeginsSyntheticLog(std::string_view text);

}  // namespace hedgerow
