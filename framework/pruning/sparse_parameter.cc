#include "framework/pruning/sparse_parameter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "framework/pruning/mask.h"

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

Parameter BlankLike(const Parameter& other, std::shared_ptr<const SparsePattern> pattern) {
  Parameter blank = pattern ? Parameter(std::move(pattern)) : Parameter(other.shape());
  if (other.is_static()) blank.MakeStatic();
  for (const Parameter::State& state : other.states()) blank.AddState(state.spec);
  return blank;
}

void SetPattern(Parameter& parameter, std::shared_ptr<const SparsePattern> pattern) {
  if (pattern == parameter.pattern()) return;
  EndLazyDecay(parameter);
  Parameter changed = BlankLike(parameter, std::move(pattern));
  Store(changed, DenseValue(parameter), changed.value());
  for (const auto& [spec, values] : parameter.states()) {
    LoDTensor& state = changed.state(spec.name).values;
    if (spec.extent == StateSpec::Extent::kPerElement) {
      Store(changed, Expand(parameter, values, spec.name == kPruningMask ? 0 : spec.initial),
            state);
    } else {
      const double sum = std::accumulate(values.data(), values.data() + values.size(), 0.0);
      std::fill_n(state.data(), state.size(),
                  static_cast<float>(sum / static_cast<double>(values.size())));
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

void NarrowPatternToMask(Parameter& parameter) {
  if (!parameter.pattern() || FindMask(parameter) == nullptr) return;
  const LoDTensor mask = Expand(parameter, parameter.state(kPruningMask).values, 0);
  std::erase_if(parameter.states(),
                [](const Parameter::State& state) { return state.spec.name == kPruningMask; });
  SetPattern(parameter, std::make_shared<SparsePattern>(SparsePattern::OfNonzeros(
                            parameter.pattern()->format(), parameter.shape(), mask.data())));
}

}  // namespace hedgerow
