#pragma once

#include "framework/operator.h"
#include "kernels/math/pooling.h"

namespace hedgerow {

// The attributes of sequence_pool, of its gradient and of their fused forms.
class PoolSettings {
 public:
  explicit PoolSettings(const Attributes& attrs)
      : mode_(ModeOf(attrs.Get<std::string>("pool"))), level_(attrs.Get<int64_t>("level")) {}

 protected:
  math::PoolMode mode() const { return mode_; }

  int LevelIn(const Lod& lod) const {
    const int depth = lod.depth();
    Require(level_ >= -depth && level_ < depth, "level is ", level_, ", but X has ", depth,
            " levels of LoD");
    return static_cast<int>(level_ < 0 ? level_ + depth : level_);
  }

  static math::Items ItemsOf(const LoDTensor& x, const float* weights) {
    return {x.data(), x.shape().RowElements(), nullptr, weights};
  }

 private:
  static math::PoolMode ModeOf(const std::string& name) {
    if (name == "sum") return math::PoolMode::kSum;
    if (name == "mean") return math::PoolMode::kMean;
    return name == "sqrt" ? math::PoolMode::kSqrt : math::PoolMode::kMax;
  }

  math::PoolMode mode_;
  int64_t level_;
};

}  // namespace hedgerow
