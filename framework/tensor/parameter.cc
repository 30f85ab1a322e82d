#include "framework/tensor/parameter.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/tensor/sparse_pattern.h"

namespace hedgerow {

Parameter::Parameter(const Shape& shape) { value_.Resize(shape); }

Parameter::Parameter(std::shared_ptr<const SparsePattern> pattern) : pattern_(std::move(pattern)) {
  value_.Resize({pattern_->entries()});
}

const Shape& Parameter::shape() const { return pattern_ ? pattern_->shape() : value_.shape(); }

Parameter::State& Parameter::AddState(const StateSpec& spec) {
  for (State& state : states_) {
    if (state.spec.name != spec.name) continue;
    Require(state.spec.extent == spec.extent, "the state ", Quoted{spec.name},
            " is declared with two different extents");
    return state;
  }
  State& added = states_.emplace_back(State{spec, {}});
  added.values.Resize({spec.Floats(height(), width())});
  std::fill_n(added.values.data(), added.values.size(), spec.initial);
  return added;
}

Parameter::State& Parameter::state(std::string_view name) {
  for (State& state : states_) {
    if (state.spec.name == name) return state;
  }
  Refuse("the parameter has no state named ", Quoted{name});
}

}  // namespace hedgerow
