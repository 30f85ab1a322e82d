#include "framework/tensor/lod_tensor.h"

#include <cstring>

#include "framework/base/error.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

void LoDTensor::CopyElementsFrom(const LoDTensor& other) {
  if (other.bytes() != bytes()) {
    throw Error(StrCat("cannot copy a tensor of shape ", other.shape(), " into ", shape()));
  }
  if (raw() == other.raw()) return;
  if (gpu() == nullptr && other.gpu() == nullptr) {
    std::memcpy(raw(), other.raw(), static_cast<size_t>(bytes()));
  } else if (gpu() == nullptr) {
    gpu::CurrentQueue().Download(raw(), other.raw(), bytes());
  } else if (other.gpu() == nullptr) {
    gpu::CurrentQueue().Upload(raw(), other.raw(), bytes());
  } else {
    gpu::CurrentQueue().Copy(raw(), other.raw(), bytes());
  }
}

void LoDTensor::ThrowWrongType(DataType wanted) const {
  throw Error(StrCat("a tensor of type ", dtype(), " was read as ", wanted));
}

}  // namespace hedgerow
