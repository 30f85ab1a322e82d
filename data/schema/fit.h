#pragma once

#include <cstdint>

#include "data/schema/request.h"

namespace hedgerow {

// Quantiles are exact up to so many values of a column, and of more come from a sample of so many.
inline constexpr int64_t kQuantileValues = 1 << 16;

// Gives the entries that need fitting their means or boundaries, from the examples of the request's
// files that `sampling` takes. Reads nothing if no entry needs it, and otherwise refuses a stream.
// Once `stop` is true, it reads no further.
void FitSchema(const SchemaRequest& request, const Sampling& sampling, proto::DataSchema& schema,
               const std::atomic<bool>* stop = nullptr);

}  // namespace hedgerow
