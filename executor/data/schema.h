#pragma once

#include "proto/manifest.pb.h"

namespace hedgerow {

// The columns label, I1 to I13 under the log transform, and C1 to C26.
proto::DataSchema CriteoSchema();

}  // namespace hedgerow
