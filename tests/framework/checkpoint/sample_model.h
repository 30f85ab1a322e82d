#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framework/checkpoint/saved_model.h"
#include "framework/variable/variable.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {

inline const StateSpec kMoment{"moment", StateSpec::Extent::kPerElement, 0.5F};
inline const StateSpec kSteps{"steps", StateSpec::Extent::kPerRow, 2};
inline const StateSpec kPower{"power", StateSpec::Extent::kSingle, 1};

// A parameter of zeros.
Parameter& AddParameter(Scope& scope, const std::string& name, const Shape& shape,
                        const std::vector<StateSpec>& states = {});

// The parameters `bias` [] and `w` [2, 3], the tables `embedding` (width 3, count filter 2) and
// `linear` (width 1), and a plain tensor `x`. `w` and `embedding` keep the given state.
Scope EmptySample(int64_t shards = 4, const std::vector<StateSpec>& states = {kMoment, kSteps});

// Sets every float of a sample from the seed, and adds the keys in the given order. In `embedding`
// the odd ones are left waiting.
void Train(Scope& scope, const std::vector<uint64_t>& keys, uint64_t seed);

Scope TrainedSample(uint64_t seed, int64_t keys = 8, int64_t shards = 4);

// All that a save must keep, in a form that compares bit for bit.
struct ScopeContents {
  // By "name" and "name/state".
  std::map<std::string, std::vector<uint32_t>> dense;
  std::map<std::string, std::map<uint64_t, KeyContents>> tables;

  bool operator==(const ScopeContents&) const = default;
};

ScopeContents ContentsOf(const Scope& scope);

void Save(FileSystem& files, const std::string& folder, const Scope& scope);
// Through an EmptySample.
ScopeContents Load(FileSystem& files, const std::string& folder);

// The bytes of each file under a folder, by relative path.
std::map<std::string, std::string> FilesUnder(FileSystem& files, const std::string& folder);

}  // namespace hedgerow::testing
