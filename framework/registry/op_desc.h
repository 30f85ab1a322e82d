#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/attribute.h"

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

// One operator of a program. An empty name among the inputs or outputs skips an optional one.
struct OpDesc {
  std::string type;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attrs = {};
  std::string name = {};
  // Where the program has it, or has what it was made from: "lr.pbtxt:7".
  std::string location = {};
  // For an operator that a pass made, the type of the one that it stands for in messages.
  std::string origin = {};
  // In a program, the place that it asks for. In a plan, the place where it runs.
  std::optional<Device> place = std::nullopt;

  // The start of every message about this operator.
  std::string Context() const;
};

// An initializer, an optimizer or a hook, as a program names it.
struct ComponentDesc {
  std::string type;
  Attributes attrs = {};
  std::string location = {};
};

inline constexpr std::string_view kGradientSuffix = "@GRAD";

inline std::string GradientName(const std::string& name) {
  return name + std::string(kGradientSuffix);
}

}  // namespace hedgerow
