#pragma once

#include <string>
#include <vector>

#include "framework/checkpoint/history.h"
#include "framework/io/json.h"

// How commands show the generations of a model.
namespace hedgerow::cli {

// "generation 3 (a delta, id 0123456789abcdef, step 40)".
std::string DescribeGeneration(const GenerationInfo& generation);

// A line for each, under a heading.
std::string GenerationsTable(const std::vector<GenerationInfo>& generations);
// An object for each.
std::vector<JsonObject> GenerationsJson(const std::vector<GenerationInfo>& generations);

}  // namespace hedgerow::cli
