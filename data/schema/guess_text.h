#pragma once

#include <cstdint>
#include <string>

#include "data/schema/request.h"

namespace hedgerow {

// A guess describes at most so many rows.
inline constexpr int64_t kDescribedRows = 1'000'000;

// The text of the request's schema, for people to edit. Comments give each column's type, number
// of distinct values, missing share and examples. It uses up a stream.
std::string GuessText(const SchemaRequest& request);

}  // namespace hedgerow
