#pragma once

#include "jobs/commands.h"

namespace hedgerow::cli {

jobs::Command ServeCommand();

}  // namespace hedgerow::cli
