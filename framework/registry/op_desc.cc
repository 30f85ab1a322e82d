#include "framework/registry/op_desc.h"

#include <charconv>

#include "framework/base/error.h"
#include "framework/base/text.h"

namespace hedgerow {

const char* NameOf(Device device) { return device == Device::kCpu ? "cpu" : "gpu"; }

Device DeviceNamed(std::string_view name) {
  Require(name == "cpu" || name == "gpu", "the place is ", Quoted{name},
          ", but must be \"cpu\" or \"gpu\"; --place=gpu:N chooses among GPUs");
  return name == "cpu" ? Device::kCpu : Device::kGpu;
}

Place Place::Parse(std::string_view text) {
  constexpr std::string_view kNumberedGpu = "gpu:";
  if (text == "cpu") return {};
  if (text == "gpu") return {Device::kGpu, 0};
  if (text.starts_with(kNumberedGpu)) {
    int index = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data() + kNumberedGpu.size(), end, index).ptr == end && index >= 0) {
      return {Device::kGpu, index};
    }
  }
  Refuse("unknown place ", Quoted{text}, "; write cpu, gpu or gpu:N");
}

void AppendTo(std::string& out, Place place) {
  out += place.device == Device::kCpu ? "cpu" : StrCat("gpu:", place.index);
}

std::string OpDesc::Context() const {
  const std::string_view colon = location.empty() ? "" : ": ";
  const Quoted shown{origin.empty() ? type : origin};
  if (name.empty()) return StrCat(location, colon, "operator ", shown);
  return StrCat(location, colon, "operator ", Quoted{name}, " of type ", shown);
}

}  // namespace hedgerow
