#include "framework/registry/op_desc.h"

#include "framework/base/text.h"

namespace hedgerow {

std::string OpDesc::Context() const {
  const std::string_view colon = location.empty() ? "" : ": ";
  const Quoted shown{origin.empty() ? type : origin};
  if (name.empty()) return StrCat(location, colon, "operator ", shown);
  return StrCat(location, colon, "operator ", Quoted{name}, " of type ", shown);
}

}  // namespace hedgerow
