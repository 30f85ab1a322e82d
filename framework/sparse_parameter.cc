#include "framework/sparse_parameter.h"

#include <utility>

#include "framework/update/lazy_rows.h"

namespace hedgerow {
namespace {

LoDTensor Expand(const Parameter& owner, const LoDTensor& stored, float rest) {
  if (!owner.pattern()) return stored;
  LoDTensor dense;
  dense.Resize(owner.shape());
  owner.pattern()->Scatter(stored.data(), dense.data(), rest);
  return dense;
}

void Store(const Parameter& owner, const LoDTensor& dense, LoDTensor& stored) {
  if (owner.pattern()) {
    owner.pattern()->Gather(dense.data(), stored.data());
  } else {
    stored.CopyElementsFrom(dense);
  }
}

}  // namespace

std::optional<SparseFormat> FormatOf(const Parameter& parameter) {
  if (!parameter.pattern()) return std::nullopt;
  return parameter.pattern()->format();
}

LoDTensor DenseValue(const Parameter& parameter) {
  return Expand(parameter, CurrentValue(parameter), 0);
}

void SetPattern(Parameter& parameter, std::shared_ptr<const SparsePattern> pattern) {
  if (pattern == parameter.pattern()) return;
  EndLazyDecay(parameter);
  Parameter changed = pattern ? Parameter(std::move(pattern)) : Parameter(parameter.shape());
  Store(changed, DenseValue(parameter), changed.value());
  for (const auto& [spec, values] : parameter.states()) {
    LoDTensor& state = changed.AddState(spec).values;
    if (spec.extent == StateSpec::Extent::kPerElement) {
      Store(changed, Expand(parameter, values, spec.initial), state);
    } else if (spec.extent == StateSpec::Extent::kSingle) {
      state.CopyElementsFrom(values);
    }
  }
  if (parameter.is_static()) changed.MakeStatic();
  parameter = std::move(changed);
}

void SetFormat(Parameter& parameter, std::optional<SparseFormat> format) {
  if (format == FormatOf(parameter)) return;
  if (!format) return SetPattern(parameter, nullptr);
  SettleDecay(parameter);
  std::vector<int32_t> origins;
  SetPattern(parameter,
             std::make_shared<SparsePattern>(
                 parameter.pattern() ? parameter.pattern()->InFormat(*format, origins)
                                     : SparsePattern::OfNonzeros(*format, parameter.shape(),
                                                                 parameter.value().data())));
}

}  // namespace hedgerow
