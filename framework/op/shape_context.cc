#include "framework/op/shape_context.h"

#include "framework/base/error.h"

namespace hedgerow {

void ShapeContext::RequireShape(size_t i, const char* port, const Shape& expected) const {
  Require(Compatible(InputShape(i), expected), port, " has shape ", InputShape(i),
          ", but must have shape ", expected);
}

}  // namespace hedgerow
