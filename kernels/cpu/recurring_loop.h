#pragma once

#include <cstdint>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::cpu {

// A ParallelFor that runs repeatedly, with tasks of unknown cost. While they are too short to be
// worth handing to other threads, they run on the calling thread, which changes no result.
class RecurringLoop {
 public:
  void Run(int64_t tasks, FunctionRef<void(int64_t)> task);

 private:
  bool was_short_ = false;
};

}  // namespace hedgerow::cpu
