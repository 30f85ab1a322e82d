#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "framework/tensor/var_meta.h"
#include "proto/manifest.pb.h"

// What parameters and tables share: weights, and named slices of state beside them.
namespace hedgerow::checkpoint {

// What loading does with saved state that the variable does not declare.
enum class ExtraState : uint8_t { kKeep, kSkip };

proto::StateSlice ToProto(const StateSpec& spec);

// Refuses too many slices, and a repeated name.
std::vector<StateSpec> StatesOf(const google::protobuf::RepeatedPtrField<proto::StateSlice>& saved);

// The floats need not be aligned.
inline bool AllFinite(const void* values, int64_t count) {
  // Adding 1 to an exponent of all ones carries into the sign. This takes two floats at a time.
  constexpr uint64_t kExponents = 0x7f8000007f800000;
  constexpr uint64_t kOnes = 0x0080000000800000;
  constexpr uint64_t kSigns = 0x8000000080000000;
  uint64_t carries = 0;
  const auto add = [&](int64_t first, size_t floats) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(values) + first * sizeof(float),
                floats * sizeof(float));
    carries |= (bits & kExponents) + kOnes;
  };
  for (int64_t i = 0; i + 1 < count; i += 2) add(i, 2);
  if (count % 2 != 0) add(count - 1, 1);
  return (carries & kSigns) == 0;
}

// Throws for values that failed AllFinite, which `where` names.
[[noreturn]] void ThrowNotFinite(const std::string& where);

}  // namespace hedgerow::checkpoint
