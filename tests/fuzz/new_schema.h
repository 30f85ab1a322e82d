#pragma once

#include "data/schema/request.h"

namespace hedgerow::testing {

// One binary label, and every other input.
const ModelNeeds& NeedsOfAllInputs();

// The schema that `train` would make. It must print and read back.
proto::DataSchema NewSchema(const SchemaRequest& request);

// What `hedgerow schema` prints must read back.
void CheckGuess(const SchemaRequest& request);

}  // namespace hedgerow::testing
