#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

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

// Variables by name. A model's parameters and tables live in one scope; whatever runs the model
// keeps its temporaries in a child. Names are looked up when a plan is bound, never in a step.
class Scope {
 public:
  using Variables = std::map<std::string, Variable, std::less<>>;

  // `parent` must outlive this scope.
  explicit Scope(Scope* parent = nullptr) : parent_(parent) {}

  // The name must be new to this scope. The variable never moves.
  Variable& Add(const std::string& name, Variable variable);

  // Looks here and then in the ancestors. Find gives null for an unknown name; Get refuses it.
  Variable* Find(std::string_view name);
  Variable& Get(std::string_view name);

  // This scope's own, in order of name.
  const Variables& variables() const { return variables_; }
  Variables& variables() { return variables_; }

 private:
  Scope* parent_;
  Variables variables_;
};

// The part of a model's state that belongs to no variable.
struct RunState {
  // All random numbers of a run derive from it.
  uint64_t seed = 1;
  // The training steps that are complete.
  uint64_t step = 0;
  // The latest day that a time column of the data has shown, counted from 1970.
  std::optional<int64_t> latest_day = std::nullopt;
};

}  // namespace hedgerow
