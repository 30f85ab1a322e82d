#pragma once

#include <cstdint>

namespace hedgerow::benchmark {

// Does multiply-adds that touch no memory, on the widest vectors, for some tens of microseconds.
// Returns their floating-point operations.
int64_t RunFmaLoop();

// Highway's name for the instruction set of that loop.
const char* FmaLoopTarget();

}  // namespace hedgerow::benchmark
