#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hedgerow {

enum class Device : uint8_t { kCpu, kGpu };

// "cpu" or "gpu".
const char* NameOf(Device device);
// Refuses any other name.
Device DeviceNamed(std::string_view name);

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
