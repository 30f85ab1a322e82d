#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framework/base/error.h"
#include "framework/checkpoint/history.h"
#include "framework/checkpoint/model_writer.h"
#include "tests/framework/checkpoint/sample_model.h"

namespace hedgerow::testing {

// The bytes of each file of a generation, by name.
using Image = std::map<std::string, std::string>;

// What a full save of the scope would hold, with an empty manifest. The scope keeps its marks.
Image ImageOf(const Scope& scope);
// The same for all that a model holds.
Image ImageOf(FileSystem& files, const std::string& model);

// Changes every parameter of a sample, adds and erases some keys, and ends the day.
void LiveADay(Scope& scope, uint64_t seed);

// Saves a sample of two shards after each of `days` days, and returns it as it was at each.
std::vector<Image> SaveDays(FileSystem& files, const std::string& model, SaveOptions options,
                            int days, uint64_t seed = 1);

std::string PathOf(const std::string& model, uint64_t generation);

// The kept generations, as in "full 1, delta 2".
std::string Kept(FileSystem& files, const std::string& model);

}  // namespace hedgerow::testing
