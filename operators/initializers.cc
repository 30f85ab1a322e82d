#include <algorithm>
#include <cmath>
#include <utility>

#include "framework/operator.h"
#include "kernels/cpu/random_fill.h"

namespace hedgerow {
namespace {

class FillConstant : public Initializer {
 public:
  explicit FillConstant(const Attributes& attrs) : value_(attrs.Get<float>("value")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment("Gives every element one value.");
    maker.AddAttr<float>("value", "That value.").SetDefault(0);
  }

  void Fill(math::RandomStream /*random*/, const Shape& shape, float* out) const override {
    std::fill_n(out, shape.elements(), value_);
  }

 private:
  float value_;
};

class UniformRandom : public Initializer {
 public:
  explicit UniformRandom(const Attributes& attrs)
      : min_(attrs.Get<float>("min")), max_(attrs.Get<float>("max")) {
    Require(min_ <= max_, "'min' is ", min_, ", which is above 'max', ", max_);
  }

  static void Describe(AttrMaker& maker) {
    maker.AddComment("Draws uniformly from a range.");
    maker.AddAttr<float>("min", "The lower end.").SetDefault(-1);
    maker.AddAttr<float>("max", "The upper end.").SetDefault(1);
  }

  void Fill(math::RandomStream random, const Shape& shape, float* out) const override {
    cpu::FillUniform(random, min_, max_, shape.elements(), out);
  }

 private:
  float min_;
  float max_;
};

template <bool kTruncated>
class GaussianRandom : public Initializer {
 public:
  explicit GaussianRandom(const Attributes& attrs)
      : mean_(attrs.Get<float>("mean")), std_(attrs.Get<float>("std")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(StrCat("Draws from a normal distribution",
                            kTruncated ? ", again until within two `std` of the mean." : "."));
    maker.AddAttr<float>("mean", "Its mean.").SetDefault(0);
    maker.AddAttr<float>("std", "Its standard deviation.").SetDefault(1).AtLeast(0);
  }

  void Fill(math::RandomStream random, const Shape& shape, float* out) const override {
    const auto fill = kTruncated ? cpu::FillTruncatedGaussian : cpu::FillGaussian;
    fill(random, mean_, std_, shape.elements(), out);
  }

 private:
  float mean_;
  float std_;
};

void RequireDense(const VarMeta& variable) {
  Require(variable.kind == VarKind::kTensor, "it fills only dense parameters, and not ",
          variable.kind);
}

class Values : public Initializer {
 public:
  explicit Values(const Attributes& attrs) : values_(attrs.Get<std::vector<double>>("values")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment("Lists the elements of a dense parameter.");
    maker.AddAttr<std::vector<double>>("values", "One for each element, in row-major order.");
  }

  void Check(const VarMeta& variable) const override {
    RequireDense(variable);
    Require(std::ssize(values_) == variable.shape.elements(), "there are ", values_.size(),
            " values for the ", variable.shape.elements(), " elements of shape ", variable.shape);
  }

  void Fill(math::RandomStream /*random*/, const Shape& /*shape*/, float* out) const override {
    for (const double value : values_) *out++ = static_cast<float>(value);
  }

 private:
  std::vector<double> values_;
};

template <bool kLogOdds>
class FromLabel : public FillConstant {
 public:
  explicit FromLabel(const Attributes& attrs) : FillConstant({{"value", ValueOf(attrs)}}) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(kLogOdds ? "Starts a bias at the base rate: ln(p / (1 - p)), where p is the "
                                "label's mean at the start of the data. Without such a rate, at 0."
                              : "Starts a bias at the label's mean at the start of the data, or "
                                "without data at 0.");
    maker.AddAttr<int64_t>("label", "Which label, from 0.").SetDefault(int64_t{0}).AtLeast(0);
    maker.AddAttr<double>("label_mean", "The compiler sets it.").Optional();
    maker.AddAttr<bool>("label_is_value", "The compiler sets it.").SetDefault(false);
  }

 private:
  static double ValueOf(const Attributes& attrs) {
    const double mean = attrs.GetOptional<double>("label_mean").value_or(0);
    if (!kLogOdds) return mean;
    const bool is_rate = !attrs.Get<bool>("label_is_value") && mean > 0 && mean < 1;
    return is_rate ? std::log(mean / (1 - mean)) : 0;
  }
};

enum class Fan : uint8_t { kInAndOut, kIn };
enum class Distribution : uint8_t { kUniform, kNormal };

// How many inputs reach an output, and how many outputs an input reaches.
std::pair<int64_t, int64_t> FansOf(const Shape& shape) {
  const int64_t size = shape.elements();
  if (shape.rank() < 2) return {size, size};
  if (shape.rank() == 4) return {size / shape[0], size / shape[1]};
  return {size / shape.back(), shape.back()};
}

// The Xavier and He families, which draw with the variance 2 / fan.
template <Fan kFan, Distribution kDistribution>
class FanScaled : public Initializer {
 public:
  static void Describe(AttrMaker& maker) {
    maker.AddComment(StrCat(kDistribution == Distribution::kUniform ? "Uniform" : "Normal",
                            ", with mean 0 and variance ",
                            kFan == Fan::kIn ? "2 / in" : "2 / (in + out)",
                            ", for a dense parameter of shape [in..., out]. A vector's length "
                            "counts as both in and out. Four axes are filters, [out, in, height, "
                            "width], and both counts are multiplied by height x width."));
  }

  void Check(const VarMeta& variable) const override { RequireDense(variable); }

  void Fill(math::RandomStream random, const Shape& shape, float* out) const override {
    const int64_t size = shape.elements();
    const auto [fan_in, fan_out] = FansOf(shape);
    const float variance = 2 / static_cast<float>(kFan == Fan::kIn ? fan_in : fan_in + fan_out);
    if (kDistribution == Distribution::kUniform) {
      const float bound = std::sqrt(3 * variance);
      cpu::FillUniform(random, -bound, bound, size, out);
    } else {
      cpu::FillGaussian(random, 0, std::sqrt(variance), size, out);
    }
  }
};

HEDGEROW_REGISTER_INITIALIZER("fill_constant", FillConstant);
HEDGEROW_REGISTER_INITIALIZER("uniform_random", UniformRandom);
HEDGEROW_REGISTER_INITIALIZER("gaussian_random", GaussianRandom<false>);
HEDGEROW_REGISTER_INITIALIZER("truncated_gaussian_random", GaussianRandom<true>);
HEDGEROW_REGISTER_INITIALIZER("values", Values);
HEDGEROW_REGISTER_INITIALIZER("label_mean", FromLabel<false>);
HEDGEROW_REGISTER_INITIALIZER("label_log_odds", FromLabel<true>);
HEDGEROW_REGISTER_INITIALIZER("xavier_uniform", FanScaled<Fan::kInAndOut, Distribution::kUniform>);
HEDGEROW_REGISTER_INITIALIZER("xavier_normal", FanScaled<Fan::kInAndOut, Distribution::kNormal>);
HEDGEROW_REGISTER_INITIALIZER("he_uniform", FanScaled<Fan::kIn, Distribution::kUniform>);
HEDGEROW_REGISTER_INITIALIZER("he_normal", FanScaled<Fan::kIn, Distribution::kNormal>);

}  // namespace
}  // namespace hedgerow
