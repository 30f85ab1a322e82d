#include "framework/lod_tensor.h"

#include <cstring>

#include "framework/error.h"

namespace hedgerow {

void LoDTensor::CopyElementsFrom(const LoDTensor& other) {
  if (other.bytes() != bytes()) {
    throw Error(StrCat("cannot copy a tensor of shape ", other.shape(), " into ", shape()));
  }
  if (raw() != other.raw()) std::memcpy(raw(), other.raw(), static_cast<size_t>(bytes()));
}

void LoDTensor::ThrowWrongType(DataType wanted) const {
  throw Error(StrCat("a tensor of type ", dtype(), " was read as ", wanted));
}

}  // namespace hedgerow
