#pragma once

#include "executor/program/program.h"
#include "hedgerow/hedgerow.h"

namespace hedgerow::api {

struct Program::Impl {
  hedgerow::Program program;
};

}  // namespace hedgerow::api
