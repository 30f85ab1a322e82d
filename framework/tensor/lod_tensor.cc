#include "framework/tensor/lod_tensor.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "framework/base/memory.h"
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
  constexpr int64_t kLine = 64;
  constexpr int64_t kHugePage = int64_t{2} << 20;
  // Huge pages make a large tensor quicker to touch first, and to read by columns.
  const bool is_large = gpu_ == nullptr && bytes >= 16 * kHugePage;
  // A buffer that grows again is following batches of varying size, so it gets an eighth to spare.
  const int64_t wanted = data_ == nullptr ? bytes : bytes + bytes / 8;
  Release();
  if (gpu_ == nullptr) RequireFitsInMemory(wanted);
  void* memory = nullptr;
  if (gpu_ != nullptr) {
    memory = gpu_->Allocate(wanted, gpu::Memory::kDevice);
  } else if (posix_memalign(&memory, is_large ? kHugePage : kLine,
                            static_cast<size_t>(wanted > 0 ? wanted : 1)) != 0) {
    throw Error(StrCat("out of memory: could not allocate ", wanted, " bytes"));
  }
  if (is_large) madvise(memory, static_cast<size_t>(wanted), MADV_HUGEPAGE);
  data_ = static_cast<std::byte*>(memory);
  capacity_ = wanted;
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
