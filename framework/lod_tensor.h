#pragma once

#include <memory>

#include "framework/buffer.h"
#include "framework/var_meta.h"

namespace hedgerow {

// A dense row-major array whose rows may be grouped into sequences. Copies share the memory.
class LoDTensor {
 public:
  LoDTensor() = default;
  explicit LoDTensor(VarMeta meta) : meta_(std::move(meta)) {}

  const VarMeta& meta() const { return meta_; }
  // Follow a change with Allocate().
  VarMeta& meta() { return meta_; }
  const Shape& shape() const { return meta_.shape; }
  const Lod& lod() const { return meta_.lod; }
  DataType dtype() const { return meta_.dtype; }
  Place place() const { return buffer_->place(); }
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

  // Copies the elements of a tensor of the same size, unless the two share their memory.
  void CopyElementsFrom(const LoDTensor& other);

 private:
  [[noreturn]] void ThrowWrongType(DataType wanted) const;

  VarMeta meta_;
  std::shared_ptr<Buffer> buffer_ = std::make_shared<Buffer>();
};

}  // namespace hedgerow
