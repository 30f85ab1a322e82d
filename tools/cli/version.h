#pragma once

#include <string>

namespace hedgerow::cli {

// What --version prints. It loads the modules, to tell whether they can be.
std::string DescribeVersion();

}  // namespace hedgerow::cli
