#pragma once

#include "framework/registry/attribute.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow {

// A built-in optimizer's step, from its attributes.
template <typename Step>
Step ReadStep(const Attributes& attrs);

template <>
inline math::SgdStep ReadStep(const Attributes& attrs) {
  return {attrs.Get<float>("momentum"), attrs.Get<float>("l1"), attrs.Get<float>("l2")};
}

template <>
inline math::AdagradStep ReadStep(const Attributes& attrs) {
  return {attrs.Get<float>("epsilon")};
}

template <>
inline math::RowAdagradStep ReadStep(const Attributes& attrs) {
  return {attrs.Get<float>("initial_accumulator")};
}

template <>
inline math::AdamStep ReadStep(const Attributes& attrs) {
  return {attrs.Get<double>("beta1"), attrs.Get<double>("beta2"), attrs.Get<float>("epsilon")};
}

template <>
inline math::SharedAdamStep ReadStep(const Attributes& attrs) {
  return {ReadStep<math::AdamStep>(attrs)};
}

template <>
inline math::FtrlStep ReadStep(const Attributes& attrs) {
  return {attrs.Get<float>("beta"), attrs.Get<float>("l1"), attrs.Get<float>("l2")};
}

}  // namespace hedgerow
