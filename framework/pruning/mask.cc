#include "framework/pruning/mask.h"

#include <algorithm>
#include <vector>

#include "framework/update/lazy_rows.h"
#include "kernels/cpu/prune.h"

namespace hedgerow {
namespace {

void ZeroPruned(Parameter& parameter) {
  const float* mask = FindMask(parameter);
  const auto zero = [&](LoDTensor& tensor) {
    cpu::ApplyMask(tensor.data(), mask, tensor.size(), tensor.data());
  };
  zero(parameter.value());
  for (Parameter::State& state : parameter.states()) {
    if (state.spec.extent == StateSpec::Extent::kPerElement) zero(state.values);
  }
}

}  // namespace

StateSpec MaskSpec() { return {.name = kPruningMask, .initial = 1, .binary = true}; }

const float* FindMask(const Parameter& parameter) {
  for (const Parameter::State& state : parameter.states()) {
    if (state.spec.name == kPruningMask && state.spec.extent == StateSpec::Extent::kPerElement) {
      return state.values.data();
    }
  }
  return nullptr;
}

MaskCount CountKept(std::span<Parameter* const> parameters) {
  MaskCount count;
  for (const Parameter* parameter : parameters) {
    const int64_t size = parameter->value().size();
    const float* mask = FindMask(*parameter);
    count.size += parameter->shape().elements();
    count.kept += mask == nullptr ? size : size - std::count(mask, mask + size, 0.0F);
  }
  return count;
}

void PruneTogether(std::span<Parameter* const> parameters, double ratio) {
  std::vector<cpu::MaskedWeights> parts;
  for (Parameter* parameter : parameters) {
    parts.push_back({parameter->value().data(), parameter->AddState(MaskSpec()).values.data(),
                     parameter->value().size()});
  }
  const MaskCount count = CountKept(parameters);
  const int64_t keep = cpu::KeptCount(count.size, ratio);
  if (keep >= count.kept) return;
  for (Parameter* parameter : parameters) SettleDecay(*parameter);
  cpu::NarrowMasks(parts, keep);
  for (Parameter* parameter : parameters) ZeroPruned(*parameter);
}

}  // namespace hedgerow
