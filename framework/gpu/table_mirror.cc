#include "framework/gpu/table_mirror.h"

#include "framework/registry/initializer.h"

namespace hedgerow {

std::optional<math::RowInit> RowInitOf(const ComponentDesc& initializer) {
  using Kind = math::RowInit::Kind;
  const std::string& type = initializer.type;
  const Attributes attrs = Initializers().MakerOf(type).Resolve(initializer.attrs);
  const auto with = [&](Kind kind, const char* first, const char* second) {
    return math::RowInit{kind, attrs.Get<float>(first), attrs.Get<float>(second)};
  };
  if (type == "fill_constant") return with(Kind::kConstant, "value", "value");
  if (type == "uniform_random") return with(Kind::kUniform, "min", "max");
  if (type == "gaussian_random") return with(Kind::kGaussian, "mean", "std");
  if (type == "truncated_gaussian_random") return with(Kind::kTruncatedGaussian, "mean", "std");
  return std::nullopt;
}

}  // namespace hedgerow
