#include "framework/op/op_maker.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

PortSpec& AddPort(std::vector<PortSpec>& ports, std::string_view name, std::string_view comment) {
  if (!ports.empty() && ports.back().variadic) {
    throw Error(StrCat(Quoted{ports.back().name}, " is variadic, so it must come last"));
  }
  return ports.emplace_back(PortSpec{std::string(name), std::string(comment)});
}

}  // namespace

PortSpec& PortSpec::Optional() {
  optional = true;
  return *this;
}

PortSpec& PortSpec::Variadic() {
  variadic = true;
  return *this;
}

PortSpec& PortSpec::Kinds(std::initializer_list<VarKind> accepted) {
  kinds = accepted;
  return *this;
}

PortSpec& PortSpec::Type(DataType accepted) {
  dtype = accepted;
  return *this;
}

PortSpec& PortSpec::AnyType() {
  dtype.reset();
  return *this;
}

PortSpec& PortSpec::Changed() {
  changed = true;
  return *this;
}

PortSpec& PortSpec::ChangedUnlessStatic() {
  accepts_static = true;
  return Changed();
}

PortSpec& PortSpec::ShapeOnly() {
  shape_only = true;
  return *this;
}

PortSpec& PortSpec::NoGradient() {
  has_gradient = false;
  return *this;
}

PortSpec& PortSpec::AcceptsLazyDecay() {
  accepts_lazy_decay = true;
  return *this;
}

PortSpec& PortSpec::ByRows() {
  by_rows = true;
  return AcceptsLazyDecay();
}

PortSpec& PortSpec::View() {
  view = true;
  return *this;
}

bool BroadcastKeepsExamples(std::span<const SharedInput> inputs, const Attributes& /*attrs*/) {
  const int rank = std::max(inputs[0].shape.rank(), inputs[1].shape.rank());
  // The examples must meet the same examples, or an axis that is repeated for them.
  return std::ranges::all_of(inputs, [&](const SharedInput& input) {
    const Shape& shape = input.shape;
    return input.is_batch ? shape.rank() == rank : shape.rank() < rank || shape[0] == 1;
  });
}

PortSpec& OpMaker::AddInput(std::string_view name, std::string_view comment) {
  return AddPort(inputs_, name, comment);
}

PortSpec& OpMaker::AddOutput(std::string_view name, std::string_view comment) {
  return AddPort(outputs_, name, comment);
}

const PortSpec& OpMaker::input(size_t position) const {
  return inputs_.at(std::min(position, inputs_.size() - 1));
}

const PortSpec& OpMaker::output(size_t position) const {
  return outputs_.at(std::min(position, outputs_.size() - 1));
}

}  // namespace hedgerow
