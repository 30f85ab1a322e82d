#pragma once

#include <string_view>

#include "proto/manifest.pb.h"

namespace hedgerow {

// The columns label, I1 to I13 under the log transform, and C1 to C26.
proto::DataSchema CriteoSchema();

// The schema that a value of --format stands for. "" and "auto" ask for detection.
proto::DataSchema SchemaForFormat(std::string_view format);

}  // namespace hedgerow
