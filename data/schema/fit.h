#pragma once

#include <cstdint>

#include "data/schema/request.h"

namespace hedgerow {

// Quantiles are exact up to so many values of a column, and of more come from a sample of so many.
inline constexpr int64_t kQuantileValues = 1 << 16;

// Gives the entries that need fitting their means, boundaries or scale of values, from the examples
// that training will take. Refuses a stream unless the sample will do.
void FitSchema(const SchemaRequest& request, proto::DataSchema& schema);

}  // namespace hedgerow
