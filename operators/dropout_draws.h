#pragma once

#include "framework/operator.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/math/random.h"

namespace hedgerow {

// `dropout` and its gradient derive the same random mask from the name of Out, on any device, so no
// mask is stored.
class DropoutDraws {
 public:
  explicit DropoutDraws(const Attributes& attrs) : rate_(attrs.Get<double>("rate")) {}

 protected:
  void DrawFor(const std::string& out) { name_hash_ = cpu::HashName(out); }

  bool Drops(const KernelContext& context) const { return !context.read_only() && rate_ != 0; }
  math::DropoutMask MaskOf(const KernelContext& context) const {
    return {VariableStream(context.run().seed, name_hash_), context.run().step, rate_};
  }

 private:
  double rate_;
  uint64_t name_hash_ = 0;
};

}  // namespace hedgerow
