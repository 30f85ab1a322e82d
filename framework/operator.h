#pragma once

// The one header that an operator, loss, optimizer, initializer or hook needs. It brings in no
// protobuf, glog or TBB, which keeps operators quick to compile. See
// docs/guides/writing-an-operator.md.

#include <cmath>  // IWYU pragma: export

#include "framework/base/error.h"            // IWYU pragma: export
#include "framework/op/loss.h"               // IWYU pragma: export
#include "framework/op/op_builders.h"        // IWYU pragma: export
#include "framework/op/op_registry.h"        // IWYU pragma: export
#include "framework/registry/initializer.h"  // IWYU pragma: export
#include "framework/update/optimizer.h"      // IWYU pragma: export
#include "kernels/cpu/parallel.h"            // IWYU pragma: export

namespace hedgerow {

// The name by which the manual has shown AttrMaker to plug-ins.
using Schema = AttrMaker;

}  // namespace hedgerow
