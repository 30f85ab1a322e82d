#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hedgerow {

enum class Device : uint8_t { kCpu, kGpu };

// Where memory lives and kernels run.
struct Place {
  Device device = Device::kCpu;
  int index = 0;

  // Reads "cpu", "gpu" or "gpu:N".
  static Place Parse(std::string_view text);

  bool operator==(const Place&) const = default;
};

void AppendTo(std::string& out, Place place);

}  // namespace hedgerow
