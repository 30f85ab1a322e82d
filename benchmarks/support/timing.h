#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::benchmark {

inline double SecondsFor(FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Of at least one value. Of an even number, the upper of the middle two.
inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace hedgerow::benchmark
