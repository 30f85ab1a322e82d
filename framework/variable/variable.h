#pragma once

#include <memory>

#include "framework/table/table.h"
#include "framework/tensor/lod_tensor.h"
#include "framework/tensor/parameter.h"
#include "framework/variable/selected_rows.h"

namespace hedgerow {

// A table or a sparse gradient in the form that it has on a GPU.
class GpuValue {
 public:
  virtual ~GpuValue() = default;
};

// What a name in a program stands for. Its accessors refuse a variable of another kind.
class Variable {
 public:
  // A tensor or a sparse gradient, as `meta` says, with no memory yet.
  explicit Variable(const VarMeta& meta);
  explicit Variable(std::unique_ptr<Parameter> parameter);
  explicit Variable(std::unique_ptr<Table> table);
  explicit Variable(LoDTensor tensor) : tensor_(std::move(tensor)) {}
  Variable(const VarMeta& meta, std::unique_ptr<GpuValue> value)
      : tensor_(meta), gpu_value_(std::move(value)) {}

  const VarMeta& meta() const { return const_cast<Variable*>(this)->meta(); }
  VarMeta& meta() {
    if (rows_) return rows_->meta();
    return parameter_ ? parameter_->value().meta() : tensor_.meta();
  }
  VarKind kind() const { return meta().kind; }
  bool is_parameter() const { return parameter_ != nullptr; }

  // A parameter gives its value.
  LoDTensor& tensor();
  SelectedRows& rows();
  Parameter& parameter();
  Table& table();
  const LoDTensor& tensor() const { return const_cast<Variable*>(this)->tensor(); }
  const SelectedRows& rows() const { return const_cast<Variable*>(this)->rows(); }
  const Parameter& parameter() const { return const_cast<Variable*>(this)->parameter(); }
  const Table& table() const { return const_cast<Variable*>(this)->table(); }

  // For a GPU kernel, in place of rows() and table(): T is GpuRows or GpuTable, as kind() says.
  template <typename T>
  T& OnGpu() const {
    return static_cast<T&>(*gpu_value_);
  }

 private:
  void RequireKind(VarKind wanted) const;

  LoDTensor tensor_;  // for a table, only its meta
  std::unique_ptr<SelectedRows> rows_;
  std::unique_ptr<Parameter> parameter_;
  std::unique_ptr<Table> table_;
  std::unique_ptr<GpuValue> gpu_value_;
};

}  // namespace hedgerow
