#pragma once

#include "data/schema/request.h"

namespace hedgerow {

// Gives the numbers the ranks or the flags of gaps that the program asks for. An entry that a warm
// start brings has a flag only if it had one, so that the weights fit.
void PrepareNumbers(const SchemaRequest& request, proto::DataSchema& schema);

}  // namespace hedgerow
