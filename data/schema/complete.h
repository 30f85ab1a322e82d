#pragma once

#include "data/schema/request.h"

namespace hedgerow {

// The schema of a new model: what the user has given, what the flags say, what the format settles,
// and for the rest what a sample shows. It may still need fitting. docs/reference/schema.md has the
// rules.
proto::DataSchema CompleteSchema(const SchemaRequest& request);

}  // namespace hedgerow
