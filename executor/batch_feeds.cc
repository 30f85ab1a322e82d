#include "executor/batch_feeds.h"

#include <algorithm>

namespace hedgerow {
namespace {

void Hand(const LoDTensor& tensor, Variable* variable) {
  if (variable != nullptr) variable->tensor() = tensor;
}

void FillOnesFor(const LoDTensor& keys, LoDTensor& values) {
  values.meta().lod = keys.lod();
  values.Resize({keys.size(), 1});
  std::fill_n(values.data(), values.size(), 1);
}

}  // namespace

BatchFeeds::BatchFeeds(const DataDesc& binding, const BatchMeta& meta, StepInputs& inputs)
    : label_(inputs.Feed(binding.label)), weight_(inputs.Feed(binding.weight)) {
  const auto variables_of = [&](const auto& names) {
    return Inputs<Variable*>{inputs.Feed(names.dense), inputs.Feed(names.sparse),
                             inputs.Feed(names.values)};
  };
  parts_.push_back({-1, variables_of(binding), meta.valued});
  for (int64_t i = 0; i < std::ssize(meta.groups); ++i) {
    const auto group = std::ranges::find(binding.groups, meta.groups[i].name, &GroupDesc::name);
    if (group != binding.groups.end())
      parts_.push_back({i, variables_of(*group), meta.groups[i].valued});
  }
}

void BatchFeeds::Fill(const Batch& batch) {
  Hand(batch.label, label_);
  Hand(batch.weight, weight_);
  for (const Part& part : parts_) {
    const Inputs<LoDTensor>& tensors = part.group < 0 ? batch : batch.groups[part.group];
    Hand(tensors.dense, part.variables.dense);
    Hand(tensors.sparse, part.variables.sparse);
    if (part.valued) {
      Hand(tensors.values, part.variables.values);
    } else if (part.variables.values != nullptr) {
      FillOnesFor(tensors.sparse, part.variables.values->tensor());
    }
  }
}

}  // namespace hedgerow
