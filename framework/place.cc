#include "framework/place.h"

#include <charconv>

#include "framework/error.h"

namespace hedgerow {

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

}  // namespace hedgerow
