#include "framework/op_desc.h"

#include "framework/text.h"

namespace hedgerow {

std::string OpDesc::Context() const {
  const std::string_view colon = location.empty() ? "" : ": ";
  if (name.empty()) return StrCat(location, colon, "operator ", Quoted{type});
  return StrCat(location, colon, "operator ", Quoted{name}, " of type ", Quoted{type});
}

}  // namespace hedgerow
