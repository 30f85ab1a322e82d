#pragma once

#include <memory>

#include "data/source.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Does what `open` does, and adds to each row its cells in the side tables of the request's
// options.
std::unique_ptr<RecordReader> OpenWithJoins(
    const ReadRequest& request,
    FunctionRef<std::unique_ptr<RecordReader>(const ReadRequest&)> open);

}  // namespace hedgerow
