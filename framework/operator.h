#pragma once

// The one header that an operator, optimizer, initializer or hook needs. It brings in no protobuf,
// glog or TBB, which keeps operators quick to compile. See docs/writing-an-operator.md.

#include <cmath>  // IWYU pragma: export

#include "framework/error.h"        // IWYU pragma: export
#include "framework/hook.h"         // IWYU pragma: export
#include "framework/initializer.h"  // IWYU pragma: export
#include "framework/op_registry.h"  // IWYU pragma: export
#include "framework/optimizer.h"    // IWYU pragma: export
#include "kernels/cpu/parallel.h"   // IWYU pragma: export
