#pragma once

#include <string_view>

#include "proto/program.pb.h"

namespace hedgerow {

// Applies one "PATH=VALUE" of --set, as docs/programs.md describes.
void ApplyOverride(std::string_view assignment, proto::ProgramDesc& program);

}  // namespace hedgerow
