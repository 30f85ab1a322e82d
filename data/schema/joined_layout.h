#pragma once

#include "data/schema/request.h"

namespace hedgerow {

// Adds the request's side tables to what the data says of itself. Refuses a table whose ids the
// data lacks, or with a column that the data has too. A table that came with a former model is left
// out if the data lacks its ids.
void DescribeJoins(const SchemaRequest& request, proto::DataSchema& described);

}  // namespace hedgerow
