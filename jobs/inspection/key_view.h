#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/variable/scope.h"

// What `inspect` prints of one key in each of some tables.
namespace hedgerow::jobs {

std::string KeyJson(const Scope& scope, const std::vector<std::string>& tables, uint64_t key);
std::string KeyText(const Scope& scope, const std::vector<std::string>& tables, uint64_t key);

}  // namespace hedgerow::jobs
