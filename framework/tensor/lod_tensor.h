#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "framework/tensor/var_meta.h"

namespace hedgerow {

namespace gpu {
class Gpu;
}  // namespace gpu

// Memory, aligned to a cache line, that only ever grows.
class Buffer {
 public:
  // The memory is on that GPU, or on the host if `gpu` is null.
  explicit Buffer(gpu::Gpu* gpu = nullptr) : gpu_(gpu) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Growing drops the contents. Afterwards data() is not null, even for 0 bytes.
  void Reserve(int64_t bytes) {
    if (bytes > capacity_) Grow(bytes);
  }

  std::byte* data() const { return data_; }
  gpu::Gpu* gpu() const { return gpu_; }

 private:
  void Grow(int64_t bytes);
  void Release();

  std::byte* data_ = nullptr;
  int64_t capacity_ = -1;
  gpu::Gpu* gpu_;
};

// A dense row-major array whose rows may be grouped into sequences. Copies share the memory.
class LoDTensor {
 public:
  LoDTensor() = default;
  // With a GPU, the elements are in its memory. The LoD is always on the host.
  explicit LoDTensor(VarMeta meta, gpu::Gpu* gpu = nullptr)
      : meta_(std::move(meta)), buffer_(std::make_shared<Buffer>(gpu)) {}

  const VarMeta& meta() const { return meta_; }
  // Follow a change with Allocate().
  VarMeta& meta() { return meta_; }
  const Shape& shape() const { return meta_.shape; }
  const Lod& lod() const { return meta_.lod; }
  DataType dtype() const { return meta_.dtype; }
  gpu::Gpu* gpu() const { return buffer_->gpu(); }
  int64_t size() const { return meta_.shape.elements(); }
  int64_t bytes() const { return size() * SizeOf(dtype()); }

  // Makes room for the shape. Contents survive only if the memory was already large enough.
  void Allocate() { buffer_->Reserve(bytes()); }
  void Resize(const Shape& shape) {
    meta_.shape = shape;
    Allocate();
  }

  template <typename T = float>
  const T* data() const {
    if (dtype() != DataTypeOf<T>()) ThrowWrongType(DataTypeOf<T>());
    return reinterpret_cast<const T*>(buffer_->data());
  }
  template <typename T = float>
  T* data() {
    return const_cast<T*>(static_cast<const LoDTensor*>(this)->data<T>());
  }
  const std::byte* raw() const { return buffer_->data(); }
  std::byte* raw() { return buffer_->data(); }

  void ShareMemoryWith(const LoDTensor& other) { buffer_ = other.buffer_; }

  // Copies the elements of a tensor of the same size, unless the two share their memory. Either
  // may be on a GPU; the copy is then on the current queue, and only a copy to the host waits.
  void CopyElementsFrom(const LoDTensor& other);

 private:
  [[noreturn]] void ThrowWrongType(DataType wanted) const;

  VarMeta meta_;
  std::shared_ptr<Buffer> buffer_ = std::make_shared<Buffer>();
};

}  // namespace hedgerow
