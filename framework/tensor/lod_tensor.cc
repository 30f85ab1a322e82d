#include "framework/tensor/lod_tensor.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "framework/base/error.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

Buffer::~Buffer() { Release(); }

void Buffer::Release() {
  if (gpu_ == nullptr) {
    std::free(data_);
  } else if (data_ != nullptr) {
    gpu_->Free(data_);
  }
  data_ = nullptr;
  capacity_ = -1;
}

void Buffer::Grow(int64_t bytes) {
  constexpr int64_t kAlignment = 64;
  if (gpu_ == nullptr) RequireFitsInMemory(bytes);
  // A buffer that grows again is following batches of varying size, so it gets an eighth to spare.
  const int64_t wanted = data_ == nullptr ? bytes : bytes + bytes / 8;
  Release();
  void* memory = nullptr;
  if (gpu_ != nullptr) {
    memory = gpu_->Allocate(wanted, gpu::Memory::kDevice);
  } else if (posix_memalign(&memory, kAlignment, static_cast<size_t>(wanted > 0 ? wanted : 1)) !=
             0) {
    throw Error(StrCat("out of memory: could not allocate ", wanted, " bytes"));
  }
  data_ = static_cast<std::byte*>(memory);
  capacity_ = wanted;
}

void RequireFitsInMemory(int64_t bytes) {
  static const int64_t machine_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  Require(bytes <= machine_bytes, "it needs ", bytes, " bytes, more than the ", machine_bytes,
          " bytes of memory in this machine");
}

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
