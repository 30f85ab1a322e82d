#pragma once

#include <map>
#include <string>

namespace hedgerow::testing {

// Makes the checksums of a model's files, by relative path, and the sizes of its data files agree
// with their other contents, so that a mutation gets past them.
void Reseal(std::map<std::string, std::string>& files);

}  // namespace hedgerow::testing
