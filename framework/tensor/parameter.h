#pragma once

#include <deque>
#include <memory>
#include <string_view>

#include "framework/tensor/lod_tensor.h"
#include "framework/tensor/var_meta.h"

namespace hedgerow {

class SparsePattern;

// A variable of fixed shape that lasts from step to step and is saved: its value, and the state
// that optimizers and hooks keep for it. All threads share this one copy.
//
// The value of a sparse parameter is the vector of its pattern's entries, and optimizers and their
// state see just that vector. framework/pruning/sparse_parameter.h converts between the forms.
class Parameter {
 public:
  struct State {
    StateSpec spec;
    LoDTensor values;
  };

  // The value starts uninitialised.
  explicit Parameter(const Shape& shape);
  explicit Parameter(std::shared_ptr<const SparsePattern> pattern);

  // Null for a dense parameter.
  const std::shared_ptr<const SparsePattern>& pattern() const { return pattern_; }
  // The shape that the program declares, whether the parameter is dense or sparse.
  const Shape& shape() const;

  const LoDTensor& value() const { return value_; }
  LoDTensor& value() { return value_; }

  // A static parameter has only its value, which no step changes.
  bool is_static() const { return is_static_; }
  void MakeStatic() { is_static_ = true; }

  // Optimizers see rows: one for each index of the first axis, or one in all for a vector.
  static int64_t HeightOf(const Shape& shape) { return shape.rank() >= 2 ? shape[0] : 1; }
  int64_t height() const { return HeightOf(value_.shape()); }
  int64_t width() const { return value_.size() / height(); }

  // Returns the slice of that name, first adding it if it is new. References stay valid.
  State& AddState(const StateSpec& spec);
  // Refuses a name that nothing has added.
  State& state(std::string_view name);
  const State& state(std::string_view name) const {
    return const_cast<Parameter*>(this)->state(name);
  }
  const std::deque<State>& states() const { return states_; }
  std::deque<State>& states() { return states_; }

 private:
  std::shared_ptr<const SparsePattern> pattern_;
  LoDTensor value_;
  std::deque<State> states_;
  bool is_static_ = false;
};

}  // namespace hedgerow
